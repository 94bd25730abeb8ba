# A value of `services.tally` that sets every option.
{
  scheduler = {
    enable = true;
    address = "::";
    port = 8080;
    openFirewall = true;
    scoringPolicy = "shortest-first";
    rules.CostRule = {
      description = "Prefers cheap machines.";
      points = "-worker.labels.price";
      veto = "job.name == \"a\"";
      reason = "is dear";
    };
    jobs = [
      {
        project = "website";
        task = [ "nightly" ];
        package = "chromium*";
        system = "x86_64-linux";
        feature = "big-parallel";
        labels.rank = 1;
        resources.simulator = 1;
        cores = 8;
        memory = "16GiB";
        timeout = "1d";
        retries = 1;
      }
    ];
    policies.shortest-first = {
      extends = "simple";
      rules = {
        CostRule = 1;
        EstimatedTimeRule = 2;
        TransferLimitRule = 0.5;
      };
      backfill = true;
      keepRoomFor = "best-job";
      reserveLikelyPeak = true;
      rescaleTimes = false;
      billLeastServed = true;
    };
    maxRunning = 500;
    usageHalfLife = "7d";
    backfill = false;
    projects.website = {
      weight = 2.5;
      maxRunning = 40;
      maxPriority = -10;
    };
    resources.simulator = 2;
    workers = {
      requireApproval = true;
      abandonAfter = "1h";
      shortJob = "2m";
    };
    effort = {
      threshold = "50ms";
      budget = 0.1;
      maxAssignments = 256;
      maxPerBucket = 64;
      maxSkippedBuckets = 16;
    };
    filters = {
      submission = [ "/bin/check-run" ];
      submissionTimeout = "3s";
      activation = [ "/bin/may-start" ];
      activationTimeout = "4s";
      activationInterval = "1m";
    };
    provider = {
      program = [
        "/bin/tally"
        "provider"
        "rotate"
      ];
      timeout = "2s";
    };
    database.urlFile = "/secrets/database";
    storage = {
      url = "s3://tally/farm";
      endpoint = "https://s3.example.org";
      region = "eu";
      virtualHost = true;
      accessKeyId = "tally";
      secretKeyFile = "/secrets/bucket";
      environmentFile = "/secrets/aws";
    };
    failover = {
      enable = true;
      address = "tally-1:8080";
    };
    extraSigningKeyFiles = [ "/secrets/next-key" ];
    nar.maxConcurrentDownloads = 16;
    upload.concurrency = 4;
    publicBoard = true;
    publicCache = true;
    signingKeyFile = "/secrets/signing-key";
    upstreams = [
      {
        url = "https://cache.example.org";
        publicKeys = [ "example-1:6NCHdD59X431o0gWypbMrAURkbJ16ZPMQFGspcDShjY=" ];
        netrcFile = "/secrets/netrc";
        maxOutage = "1h";
      }
    ];
    tasks.website = {
      checks.flake = "git+https://example.org/website";
      nightly = {
        flake = "git+https://example.org/website?ref=main";
        attributes = [ "packages.*.*" ];
        systems = [ "x86_64-linux" ];
        interval = "1d";
        webhookFile = "/secrets/nightly-webhook";
        program = "/bin/sh";
      };
    };
    notify = {
      webhookFile = "/secrets/webhook";
      program = "/bin/sh";
    };
    settings = {
      scheduler.lease = "2m";
      nix.allowed_paths = [ "/srv/flakes" ];
    };
  };

  relay = {
    enable = true;
    url = "http://127.0.0.1:8080";
    tokenFile = "/secrets/token";
    machines = [
      {
        hostName = "mac";
        protocol = "ssh-ng";
        sshUser = "nix";
        sshKey = "/secrets/mac";
        systems = [
          "aarch64-darwin"
          "x86_64-darwin"
        ];
        maxJobs = 8;
        speedFactor = 2;
        supportedFeatures = [ "big-parallel" ];
        mandatoryFeatures = [ "xcode" ];
        publicHostKey = "c3NoLXJzYSBBQUFBCg==";
      }
      { hostName = "plain"; }
    ];
    sshKeyFile = "/secrets/ssh";
    knownHostsFile = "/secrets/known-hosts";
    trustSubmitters = true;
    drainTimeout = "1h";
    extraArguments = [ "--min-free=20GiB" ];
  };

  ssh = {
    enable = true;
    tokenFile = "/secrets/admin-token";
    users.ann = {
      keys = [ "ssh-ed25519 AAAA ann@laptop" ];
      project = "website";
      trusted = true;
      keepGoing = true;
    };
    users.bob.keys = [ "ssh-ed25519 BBBB" ];
  };

  worker = {
    enable = true;
    url = "http://127.0.0.1:8080";
    tokenFile = "/secrets/token";
    resources.gpu = 4;
    cores = 4;
    labels = {
      price = 0.5;
      dongle = true;
      zone = "eu";
    };
    owner = "ann";
    busy = {
      cores = 2;
      command = "test -e /run/in-use";
      interval = "30s";
      timeout = "10s";
    };
    name = "-the builder";
    slots = 8;
    memory = "32GiB";
    minFree = "20GiB";
    maxFree = "100GiB";
    systems = [
      "x86_64-linux"
      "i686-linux"
    ];
    features = [ "gpu" ];
    mandatoryFeatures = [ "gpu" ];
    fetch = false;
    nixConfigFile = "/secrets/nix.conf";
    build.cgroup = true;
    commands.enable = true;
    commands.uidBase = 3000000;
    trustSubmitters = true;
    ownStore = true;
    drainTimeout = "2h";
    extraArguments = [ "--log-level=debug" ];
  };
}
