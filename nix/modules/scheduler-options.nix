{
  config,
  lib,
  pkgs,
  ...
}:

let
  inherit (lib) mkEnableOption mkOption types;
  inherit (import ./common.nix { inherit lib; }) labelsOption optionalOption secretOption;

  cfg = config.services.tally.scheduler;

  rule.options = {
    description = optionalOption types.str "Prefers cheap machines." "What the board says of it.";
    points = optionalOption types.str "-100 * worker.labels.price" "Its points, as an expression in CEL.";
    veto = optionalOption types.str "!has(worker.labels.dongle)" "When it holds a job back, likewise.";
    reason = optionalOption types.str "has no dongle" "Why it does, as that follows the worker's name.";
  };

  matchOption = optionalOption (types.either types.str (types.listOf types.str));
  job.options = {
    project = matchOption "website" "Only the jobs of this project, or of any of these.";
    task = matchOption "nightly" "Only the jobs of this task.";
    package = matchOption "chromium*" "Only packages that match this pattern, with `*` and `?`.";
    system = matchOption "aarch64-linux" "Only the jobs for this system.";
    feature = matchOption "big-parallel" "Only the jobs that require this feature.";
    labels = labelsOption "The labels that they get.";
    resources = optionalOption (types.attrsOf types.ints.unsigned) { matlab = 1; } ''
      The counted resources that each takes.
    '';
    cores = optionalOption types.ints.positive 8 "The slots that each takes.";
    memory = optionalOption types.str "16GiB" "The memory that each declares.";
    timeout = durationOption "24h" "How long each may run, unless it has a limit of its own.";
    retries = optionalOption types.ints.unsigned 2 "How many more times each runs after a failure.";
  };

  policy.options = {
    extends = optionalOption types.str "critical-path" ''
      A policy whose other rules and behaviour it has too.
    '';
    rules = mkOption {
      type = types.attrsOf types.number;
      default = { };
      description = "The weight of each rule, by its name.";
    };
    backfill = optionalOption types.bool true "Whether short jobs may use room that is kept.";
    keepRoomFor = optionalOption (types.enum [
      "longest-waiting"
      "best-job"
      "strict-order"
    ]) "best-job" "Which job a worker keeps room for.";
    reserveLikelyPeak = optionalOption types.bool true "Whether to reserve a likely peak of memory.";
    rescaleTimes = optionalOption types.bool true "Whether times are stated for a middling worker.";
    billLeastServed = optionalOption types.bool true "Whether the least served pays for shared jobs.";
  };

  builtInPolicies = [
    "simple"
    "resource-aware"
    "critical-path"
    "fair-share"
    "priority-fifo"
  ];
  policyNames = builtInPolicies ++ builtins.attrNames cfg.policies;

  slotsOption =
    transfers:
    mkOption {
      type = types.ints.unsigned;
      default = 0;
      example = 16;
      description = "How many ${transfers} the farm's cache serves at once. 0 is no limit.";
    };

  project.options = {
    weight = optionalOption types.number 2 ''
      Under `fair-share`, twice the weight gets twice the slots. By default it is 1.
    '';
    maxRunning = optionalOption types.ints.unsigned 40 "The most attempts that it has at once.";
    maxPriority = optionalOption (types.ints.between (-100) 100) 10 ''
      The highest priority that its members may give a run. By default it is 0.
    '';
    netrcFile = secretOption "/run/secrets/website-netrc" "A netrc file for its private sources.";
    sshKeyFile = secretOption "/run/secrets/website-key" "A private SSH key for its private sources.";
    accessTokensFile = secretOption "/run/secrets/website-tokens" ''
      A file that holds its value for Nix's setting `access-tokens`.
    '';
  };

  programOption =
    example: description:
    optionalOption (types.listOf types.str) example ''
      ${description} It is given with its arguments, and runs in the scheduler's sandbox.
    '';
  durationOption = optionalOption types.str;

  upstream.options = {
    url = mkOption {
      type = types.str;
      description = "The binary cache's address.";
    };
    publicKeys = mkOption {
      type = types.listOf types.str;
      description = "The keys that it signs with.";
    };
    netrcFile = secretOption "/run/secrets/cachix-netrc" "A netrc file with an entry for its host.";
    accessKeyId = optionalOption types.str "AKIA…" "Who signs the requests to a private bucket.";
    secretKeyFile = secretOption "/run/secrets/bucket-key" "A file that holds that access key's secret.";
    maxOutage = durationOption "forever" "How long it may fail before the farm builds instead.";
  };

  notification = {
    webhookFile = secretOption "/run/secrets/tally-webhook" ''
      A file that holds a URL, to which the result of each run is posted.
    '';
    webhookSecretFile = secretOption "/run/secrets/tally-webhook-secret" ''
      A file that holds the secret with which those posts are signed.
    '';
    program = optionalOption types.path "/run/current-system/sw/bin/tell-ci" ''
      A program that is given the result of each run. It runs in the scheduler's sandbox.
    '';
  };

  forge.options = {
    kind = mkOption {
      type = types.enum [
        "github"
        "gitea"
        "forgejo"
        "gitlab"
      ];
      description = "The program that it runs.";
    };
    url = optionalOption types.str "https://git.example.org" ''
      The address of its pages. By default it is github.com or gitlab.com.
    '';
    tokenFile = secretOption "/run/secrets/forge-token" "A token that reads repositories and sets statuses.";
    appId = optionalOption types.str "123456" "The id of a GitHub App, in place of a token.";
    appKeyFile = secretOption "/run/secrets/forge-app-key" "The private key of that App.";
    hookSecretFile = secretOption "/run/secrets/forge-hook" "The secret that its hooks are signed with.";
    poll = durationOption "5m" "How often its repositories are asked for their refs.";
  };

  group.options = {
    role = mkOption {
      type = types.enum [
        "viewer"
        "member"
        "superuser"
      ];
      description = "The role that its members get.";
    };
    projects = optionalOption (types.listOf types.str) [ "website" ] "The projects in which they have it.";
  };

  patternsOption = optionalOption (types.listOf types.str);
  task.options = notification // {
    flake = optionalOption types.str "git+https://example.org/website?ref=main" ''
      The flake to evaluate, unless the task follows a repository of a forge.
    '';
    forge = optionalOption types.str "github" "The name of one of the `forges`.";
    repository = optionalOption types.str "team/website" "The repository to follow there.";
    directory = optionalOption types.str "nix" "Where in the repository the flake is.";
    submodules = optionalOption types.bool true "Whether to fetch the repository's Git submodules too.";
    branches = patternsOption [ "release-*" ] "The branches to build besides the default one.";
    tags = patternsOption [ "v*" ] "The tags to build.";
    pullRequests = optionalOption types.bool false "Whether to build pull requests, as by default.";
    longLived = patternsOption [ "release-*" ] ''
      The branches whose last success never expires. By default they are the `branches`.
    '';
    attributes = mkOption {
      type = types.listOf types.str;
      default = [ "checks.*.*" ];
      description = "Patterns for the attributes to build.";
    };
    systems = optionalOption (types.listOf types.str) [ "x86_64-linux" ] ''
      The systems to build for. By default they are those of the registered workers.
    '';
    interval = optionalOption types.str "1h" "How often the task starts by itself.";
  };
in
{
  options.services.tally.scheduler = {
    enable = mkEnableOption "Tally's scheduler, with its job board and binary cache";

    address = mkOption {
      type = types.str;
      default = "127.0.0.1";
      example = "::";
      description = "The IP address on which it serves plain HTTP.";
    };
    port = mkOption {
      type = types.ints.between 1 65535;
      default = 7878;
      description = "The port on which it does.";
    };
    openFirewall = mkEnableOption "access to that port through the firewall";

    scoringPolicy = mkOption {
      type = types.enum policyNames;
      default = "resource-aware";
      description = "The rules by which jobs are scored: a built-in policy, or one of `policies`.";
    };
    policies = mkOption {
      type = types.attrsOf (types.submodule policy);
      default = { };
      example.shortest-first.rules.EstimatedTimeRule = 2.0;
      description = "Scoring policies of your own, by name.";
    };
    rules = mkOption {
      type = types.attrsOf (types.submodule rule);
      default = { };
      example.CostRule.points = "-100 * worker.labels.price * job.estimate_secs / 3600";
      description = "Rules of your own, by name, for `policies` to list.";
    };
    jobs = mkOption {
      type = types.listOf (types.submodule job);
      default = [ ];
      example = [
        {
          feature = "big-parallel";
          cores = 8;
        }
      ];
      description = "What is added to the commands and builds that match.";
    };

    maxRunning = optionalOption types.ints.unsigned 500 "The most attempts at once in the whole farm.";
    usageHalfLife = durationOption "7d" "The time after which usage counts half towards fair share.";
    backfill = optionalOption types.bool true "Whether to backfill, if not as the policy says.";
    projects = mkOption {
      type = types.attrsOf (types.submodule project);
      default = { };
      example.website.weight = 2;
      description = "How projects share the farm, by name.";
    };
    resources = mkOption {
      type = types.attrsOf types.ints.unsigned;
      default = { };
      example.simulator = 2;
      description = "How many the farm has of each counted resource, such as a licence.";
    };

    workers = {
      requireApproval = optionalOption types.bool true ''
        Whether a new worker gets no work until a superuser approves it.
      '';
      abandonAfter = durationOption "1h" ''
        How long an attempt whose fate is unknown counts against limits. By default there is no end.
      '';
      shortJob = durationOption "2m" ''
        The longest job that a borrowed worker takes while its owner is using it.
      '';
    };

    effort = {
      threshold = durationOption "50ms" "A scheduling pass that takes longer is followed by a rest.";
      budget = optionalOption types.number 0.1 "The part of the time that such passes may take.";
      maxAssignments = optionalOption types.ints.positive 256 "The most assignments in one pass.";
      maxPerBucket = optionalOption types.ints.positive 64 "The most of those from one bucket.";
      maxSkippedBuckets = optionalOption types.ints.positive 16 ''
        A pass ends once this many buckets are being passed over.
      '';
    };

    filters = {
      submission = programOption [ "/run/current-system/sw/bin/check-run" ] ''
        A program that accepts, rewrites or rejects each run before it is queued or modified.
      '';
      submissionTimeout = durationOption "5s" "How long it may take.";
      activation = programOption [ "/run/current-system/sw/bin/may-start" ] ''
        A program that is asked before a job starts.
      '';
      activationTimeout = durationOption "5s" "How long it may take.";
      activationInterval = durationOption "1m" "How long its answer about a job holds.";
    };
    provider = {
      program = programOption [ "/run/current-system/sw/bin/tally" "provider" "rotate" ] ''
        A program that proposes an order for the waiting jobs.
      '';
      timeout = durationOption "2s" "How long each of its replies may take.";
    };

    database = {
      createLocally = mkOption {
        type = types.bool;
        default = cfg.database.urlFile == null;
        defaultText = lib.literalExpression "config.services.tally.scheduler.database.urlFile == null";
        description = ''
          Whether to keep the state in PostgreSQL on this host.
          With neither this nor `urlFile`, it is kept in SQLite.
        '';
      };
      urlFile = secretOption "/run/secrets/tally-database-url" ''
        A file that holds the URL of another PostgreSQL database.
      '';
    };

    storage = {
      url = optionalOption types.str "s3://tally/farm" "An S3 bucket, or a folder in one, for artifacts and logs.";
      endpoint = optionalOption types.str "https://s3.example.org" "Its server, unless that is Amazon's.";
      region = optionalOption types.str "eu-west-1" "Its region.";
      virtualHost = optionalOption types.bool true "Whether the server wants the bucket's name in the host.";
      accessKeyId = optionalOption types.str "AKIA…" "Who signs the requests.";
      secretKeyFile = secretOption "/run/secrets/tally-s3-key" "A file that holds that access key's secret.";
      environmentFile = secretOption "/run/secrets/tally-aws" ''
        In place of those two, a file that sets `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and
        perhaps `AWS_SESSION_TOKEN`.
      '';
    };

    failover = {
      enable = mkEnableOption "standing by while another scheduler with the same database and bucket leads";
      address = optionalOption types.str "tally-1:7878" ''
        The `HOST:PORT` at which the others reach this one. By default it is `address` and `port`.
      '';
    };

    nar.maxConcurrentDownloads = slotsOption "downloads";
    upload.concurrency = slotsOption "uploads";

    publicBoard = mkEnableOption "reading the board, with every job's command and log, without logging in";

    boardUrl = optionalOption types.str "https://ci.example.org" ''
      The address at which people reach the board, for links in statuses and for single sign-on.
    '';

    forges = mkOption {
      type = types.attrsOf (types.submodule forge);
      default = { };
      description = "The forges whose repositories tasks may follow, by name.";
    };

    sso = {
      issuer = optionalOption types.str "https://id.example.org" "The issuer of an OpenID Connect provider.";
      clientId = optionalOption types.str "tally" "What the provider calls Tally.";
      clientSecretFile = secretOption "/run/secrets/tally-sso" "The secret that goes with that.";
      name = optionalOption types.str "Gitea" "What the login page calls the provider.";
      scopes = optionalOption (types.listOf types.str) [ "profile" ] "The scopes to ask for, besides `openid`.";
      groupsClaim = optionalOption types.str "roles" "The claim that lists a user's groups.";
      groups = mkOption {
        type = types.attrsOf (types.submodule group);
        default = { };
        description = "The groups that may log in, by their names at the provider.";
      };
    };

    publicCache = mkEnableOption "reading the binary cache without a token";
    signingKeyFile = secretOption "/run/secrets/tally-signing-key" ''
      The secret key with which the binary cache signs its paths, as `nix key generate-secret`
      writes it. Without it, the scheduler makes one at its first start.
    '';
    extraSigningKeyFiles = mkOption {
      type = types.listOf types.externalPath;
      default = [ ];
      description = "More secret keys with which it signs them, while one is rotated.";
    };

    upstreams = mkOption {
      type = types.listOf (types.submodule upstream);
      default = [
        {
          url = "https://cache.nixos.org";
          publicKeys = [ "cache.nixos.org-1:6NCHdD59X431o0gWypbMrAURkbJ16ZPMQFGspcDShjY=" ];
        }
      ];
      description = "Binary caches from which outputs are copied instead of being built.";
    };

    tasks = mkOption {
      type = types.attrsOf (types.attrsOf (types.submodule task));
      default = { };
      example.website.nightly = {
        flake = "git+https://example.org/website";
        interval = "1d";
      };
      description = "Flakes to build again and again, by project and then by name.";
    };
    notify = notification;

    settings = mkOption {
      inherit (pkgs.formats.toml { }) type;
      default = { };
      example.scheduler.lease = "2m";
      description = ''
        Any other keys of the config file. They are in the Nix store, so keep secrets out of them.
      '';
    };
  };
}
