{
  config,
  lib,
  pkgs,
  utils,
  ...
}:

let
  common = import ./common.nix { inherit lib; };
  inherit (common) present;

  cfg = config.services.tally.scheduler;
  tally = lib.getExe config.services.tally.package;
  configFile = (pkgs.formats.toml { }).generate "tally.toml" cfg.settings;
  # Some changes need only a reload, so the unit must not name the file in the store.
  configName = "tally/tally.toml";
  liveSections = [
    "effort"
    "filters"
    "groups"
    "jobs"
    "policies"
    "projects"
    "provider"
    "resources"
    "rules"
    "tasks"
    "workers"
  ];
  settingsReadAtStart = removeAttrs cfg.settings liveSections // {
    board = removeAttrs cfg.settings.board [ "public" ];
    nix = removeAttrs cfg.settings.nix [ "public_cache" ];
    scheduler = removeAttrs cfg.settings.scheduler [
      "backfill"
      "max_attempts"
      "max_running"
      "round"
      "scoring_policy"
      "usage_half_life"
    ];
  };

  tasks = builtins.concatLists (
    lib.mapAttrsToList (
      project: lib.mapAttrsToList (name: task: task // { inherit project name; })
    ) cfg.tasks
  );
  # The options that name secrets of forges, projects and tasks, by the config's key for each.
  forgeSecrets = {
    token_file = "tokenFile";
    app_key_file = "appKeyFile";
    hook_secret_file = "hookSecretFile";
  };
  projectSecrets = {
    netrc_file = "netrcFile";
    ssh_key_file = "sshKeyFile";
    access_tokens_file = "accessTokensFile";
  };
  taskSecrets = {
    webhook_file = "webhookFile";
    webhook_secret_file = "webhookSecretFile";
  };
  # Their owner's name may hold characters that a credential's may not.
  credentialOf = owner: key: "${key}-${builtins.hashString "sha256" owner}";
  filesOf =
    secrets: owner: entry:
    lib.mapAttrsToList (key: option: lib.nameValuePair (credentialOf owner key) entry.${option}) secrets;
  pathsOf = secrets: owner: builtins.mapAttrs (key: _: credentials.paths.${credentialOf owner key}) secrets;
  nameOf = task: "${task.project}/${task.name}";

  extraKeyOf = file: credentialOf (toString file) "signing-key";
  secretOf = kind: upstream: "${kind}-${builtins.hashString "sha256" upstream.url}";
  upstreamSecrets = upstream: [
    (lib.nameValuePair (secretOf "netrc" upstream) upstream.netrcFile)
    (lib.nameValuePair (secretOf "secret-key" upstream) upstream.secretKeyFile)
  ];

  credentials = common.credentials "tally-scheduler" (
    {
      database-url = cfg.database.urlFile;
      signing-key = cfg.signingKeyFile;
      storage-key = cfg.storage.secretKeyFile;
      webhook = cfg.notify.webhookFile;
      webhook-secret = cfg.notify.webhookSecretFile;
      sso-client-secret = cfg.sso.clientSecretFile;
    }
    // builtins.listToAttrs (
      builtins.concatLists (
        map (task: filesOf taskSecrets (nameOf task) task) tasks
        ++ lib.mapAttrsToList (filesOf forgeSecrets) cfg.forges
        ++ lib.mapAttrsToList (filesOf projectSecrets) cfg.projects
      )
    )
    // builtins.listToAttrs (builtins.concatMap upstreamSecrets cfg.upstreams)
    // builtins.listToAttrs (map (file: lib.nameValuePair (extraKeyOf file) file) cfg.extraSigningKeyFiles)
  );

  postgresPort = toString config.services.postgresql.settings.port;
  localDatabase = "postgres://tally@localhost:${postgresPort}/tally?host=/run/postgresql";
  databaseUnits = lib.optional cfg.database.createLocally "postgresql.target";
in
{
  config = lib.mkIf cfg.enable {
    assertions = [
      {
        assertion = cfg.database.createLocally -> cfg.database.urlFile == null;
        message = "services.tally.scheduler.database: set createLocally or urlFile, not both.";
      }
      {
        assertion =
          cfg.failover.enable -> cfg.database.urlFile != null && cfg.storage.url != null && cfg.signingKeyFile != null;
        message = "services.tally.scheduler.failover needs a database.urlFile, a storage.url and a signingKeyFile that all schedulers share.";
      }
      {
        assertion =
          cfg.failover.enable && cfg.failover.address == null -> !builtins.elem cfg.address [ "0.0.0.0" "::" ];
        message = "services.tally.scheduler.failover needs an address, since the scheduler listens on all.";
      }
    ];

    services.tally.scheduler.settings = {
      data_dir = common.schedulerDirectory;
      listen = common.hostAndPort cfg.address cfg.port;
      database = present {
        url = if cfg.database.createLocally then localDatabase else null;
        url_file = credentials.paths.database-url;
      };
      storage = present {
        inherit (cfg.storage) url endpoint region;
        virtual_host = cfg.storage.virtualHost;
        access_key_id = cfg.storage.accessKeyId;
        secret_key_file = credentials.paths.storage-key;
      };
      failover = present {
        enabled = if cfg.failover.enable then true else null;
        inherit (cfg.failover) address;
      };
      scheduler = present {
        scoring_policy = cfg.scoringPolicy;
        max_running = cfg.maxRunning;
        usage_half_life = cfg.usageHalfLife;
        inherit (cfg) backfill;
      };
      projects = builtins.mapAttrs (
        name: project:
        present (
          {
            inherit (project) weight;
            max_running = project.maxRunning;
            max_priority = project.maxPriority;
          }
          // pathsOf projectSecrets name
        )
      ) cfg.projects;
      inherit (cfg) resources;
      workers = present {
        require_approval = cfg.workers.requireApproval;
        abandon_after = cfg.workers.abandonAfter;
        short_job = cfg.workers.shortJob;
      };
      effort = present {
        inherit (cfg.effort) threshold budget;
        max_assignments = cfg.effort.maxAssignments;
        max_per_bucket = cfg.effort.maxPerBucket;
        max_skipped_buckets = cfg.effort.maxSkippedBuckets;
      };
      filters = present {
        inherit (cfg.filters) submission activation;
        submission_timeout = cfg.filters.submissionTimeout;
        activation_timeout = cfg.filters.activationTimeout;
        activation_interval = cfg.filters.activationInterval;
      };
      provider = present { inherit (cfg.provider) program timeout; };
      rules = builtins.mapAttrs (_: present) cfg.rules;
      jobs = map present cfg.jobs;
      policies = builtins.mapAttrs (
        _: policy:
        present {
          inherit (policy) extends rules backfill;
          keep_room_for = policy.keepRoomFor;
          reserve_likely_peak = policy.reserveLikelyPeak;
          rescale_times = policy.rescaleTimes;
          bill_least_served = policy.billLeastServed;
        }
      ) cfg.policies;
      board = present {
        public = cfg.publicBoard;
        url = cfg.boardUrl;
      };
      forges = builtins.mapAttrs (
        name: forge:
        present (
          {
            inherit (forge) kind url poll;
            app_id = forge.appId;
          }
          // pathsOf forgeSecrets name
        )
      ) cfg.forges;
      sso = present {
        inherit (cfg.sso) issuer name scopes;
        client_id = cfg.sso.clientId;
        client_secret_file = credentials.paths.sso-client-secret;
        groups_claim = cfg.sso.groupsClaim;
      };
      groups = lib.mapAttrsToList (name: group: present (group // { inherit name; })) cfg.sso.groups;
      nar.max_concurrent_downloads = cfg.nar.maxConcurrentDownloads;
      upload.concurrency = cfg.upload.concurrency;
      nix = present {
        public_cache = cfg.publicCache;
        signing_key_file = credentials.paths.signing-key;
        extra_signing_key_files = map (file: credentials.paths.${extraKeyOf file}) cfg.extraSigningKeyFiles;
      };
      upstreams = map (
        upstream:
        present {
          inherit (upstream) url;
          public_keys = upstream.publicKeys;
          netrc_file = credentials.paths.${secretOf "netrc" upstream};
          access_key_id = upstream.accessKeyId;
          secret_key_file = credentials.paths.${secretOf "secret-key" upstream};
          max_outage = upstream.maxOutage;
        }
      ) cfg.upstreams;
      tasks = map (
        task:
        present (
          removeAttrs task (builtins.attrValues taskSecrets ++ [ "pullRequests" "longLived" ])
          // {
            pull_requests = task.pullRequests;
            long_lived = task.longLived;
          }
          // pathsOf taskSecrets (nameOf task)
        )
      ) tasks;
      notify = present {
        inherit (cfg.notify) program;
        webhook_file = credentials.paths.webhook;
        webhook_secret_file = credentials.paths.webhook-secret;
      };
    };

    # A mistake in `settings` or in a rule then fails the system's build, and not the running farm.
    system.checks = lib.optional (pkgs.stdenv.buildPlatform.canExecute pkgs.stdenv.hostPlatform) (
      pkgs.runCommand "tally-config-check" { } "${tally} config check --config ${configFile} > $out"
    );

    environment.etc.${configName}.source = configFile;

    users.groups.tally = { };
    users.users.tally = {
      isSystemUser = true;
      group = "tally";
      home = common.schedulerDirectory;
    };

    services.postgresql = lib.mkIf cfg.database.createLocally {
      enable = true;
      ensureDatabases = [ "tally" ];
      ensureUsers = [
        {
          name = "tally";
          ensureDBOwnership = true;
        }
      ];
    };

    networking.firewall.allowedTCPPorts = lib.optional cfg.openFirewall cfg.port;

    systemd.services.tally-scheduler = {
      description = "Tally scheduler";
      wantedBy = [ "multi-user.target" ];
      # Not `requires`: the scheduler outlasts a restart of its database.
      wants = [ "network-online.target" ] ++ databaseUnits;
      after = [ "network-online.target" ] ++ databaseUnits;
      environment = config.networking.proxy.envVars;
      reloadTriggers = [ configFile ];
      restartTriggers = [ (builtins.toJSON settingsReadAtStart) ];
      # A signal alone could not tell systemd that the config was refused.
      reload = ''${tally} config reload --pid "$MAINPID" --data-dir ${common.schedulerDirectory}'';

      serviceConfig = common.serviceConfig // {
        # It is ready once it leads, with valid tokens for a worker on this host, or stands by.
        Type = "notify";
        EnvironmentFile = lib.optional (cfg.storage.environmentFile != null) (toString cfg.storage.environmentFile);
        ExecStart = utils.escapeSystemdExecArgs [
          tally
          "serve"
          "--config=/etc/${configName}"
        ];
        LoadCredential = credentials.load;
        User = "tally";
        Group = "tally";
        StateDirectory = "tally";
        # Migrating and loading a large database takes a while.
        TimeoutStartSec = "15min";

        PrivateUsers = true;
        ProcSubset = "pid";
        ProtectControlGroups = true;
        ProtectProc = "invisible";
        SystemCallFilter = [
          "@system-service"
          "~@privileged"
        ];
      };
    };
  };
}
