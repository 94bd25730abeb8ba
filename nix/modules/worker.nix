{
  config,
  lib,
  pkgs,
  utils,
  ...
}:

let
  common = import ./common.nix { inherit lib; };

  inherit (config.services.tally) scheduler;
  cfg = config.services.tally.worker;
  directory = "/var/lib/tally-worker";

  features = cfg.features ++ cfg.mandatoryFeatures;

  isLocal = cfg.url == null;
  localToken = "${common.schedulerDirectory}/worker.token";

  credentials = common.credentials "tally-worker" {
    token = if cfg.tokenFile == null then localToken else cfg.tokenFile;
    nix-config = cfg.nixConfigFile;
  };

  # A flag is left out for null or false, and repeated for a list.
  flag =
    name: value:
    if value == null || builtins.isBool value then
      lib.optional (value == true) "--${name}"
    else if builtins.isList value then
      builtins.concatMap (flag name) value
    else
      [ "--${name}=${toString value}" ];

  flags = lib.mapAttrsToList flag {
    inherit (cfg)
      name
      slots
      cores
      memory
      owner
      ;
    url = if isLocal then common.localUrl scheduler else cfg.url;
    token-file = credentials.paths.token;
    data-dir = directory;
    nix-store = "daemon";
    min-free = cfg.minFree;
    max-free = cfg.maxFree;
    system = cfg.systems;
    feature = cfg.features;
    mandatory-feature = cfg.mandatoryFeatures;
    resource = lib.mapAttrsToList (name: count: "${name}=${toString count}") cfg.resources;
    label = lib.mapAttrsToList (
      name: value: "${name}=${if builtins.isString value then value else builtins.toJSON value}"
    ) cfg.labels;
    busy-cores = cfg.busy.cores;
    busy-command = cfg.busy.command;
    busy-interval = cfg.busy.interval;
    busy-timeout = cfg.busy.timeout;
    no-fetch = !cfg.fetch;
    no-commands = !cfg.commands.enable;
    job-user = cfg.commands.user;
    job-uid-base = cfg.commands.uidBase;
    trust-submitters = cfg.trustSubmitters;
    own-store = cfg.ownStore;
  };

  # Ordering also keeps these up while the worker drains at shutdown.
  neededUnits = [
    "network-online.target"
    "nix-daemon.socket"
  ]
  ++ lib.optional isLocal "tally-scheduler.service";

  nixOnlyConfig = {
    User = "tally-worker";
    Group = "tally-worker";
    SystemCallFilter = [
      "@system-service"
      "~@privileged"
    ];
  };

  # Nix's trust is as good as root, so commands must not run as the worker does, and it takes root
  # to run them as others. With an explicit `User`, systemd would drop CAP_SETUID.
  commandsConfig = {
    CapabilityBoundingSet = [
      "CAP_CHOWN"
      "CAP_DAC_OVERRIDE"
      "CAP_FOWNER"
      "CAP_KILL"
      "CAP_SETGID"
      "CAP_SETUID"
      "CAP_SYS_PTRACE"
    ];
    # Commands then see no other user's processes. The worker, as root, still sees all.
    ProtectProc = "invisible";
    StateDirectoryMode = "0711";
    UMask = "0022";
    # Commands inherit these, and may be run by a JIT compiler or look up interfaces.
    MemoryDenyWriteExecute = false;
    RestrictAddressFamilies = common.serviceConfig.RestrictAddressFamilies ++ [ "AF_NETLINK" ];
    SystemCallFilter = [ "@system-service" ];
  };

  daemonControllers = ''"/sys/fs/cgroup$(systemctl show -P ControlGroup nix-daemon.service)/cgroup.subtree_control"'';
in
{
  config = lib.mkIf cfg.enable {
    assertions = [
      {
        assertion = isLocal -> scheduler.enable;
        message = "services.tally.worker.url must be set, unless this host runs the scheduler.";
      }
      {
        assertion = isLocal || cfg.tokenFile != null;
        message = "services.tally.worker.url needs a tokenFile, such as a copy of the scheduler's ${localToken}.";
      }
      {
        assertion = cfg.commands.user == null || cfg.commands.uidBase == null;
        message = "services.tally.worker.commands takes a user or a uidBase, not both.";
      }
      {
        assertion = cfg.owner == null -> cfg.busy.cores == null && cfg.busy.command == null;
        message = "services.tally.worker.busy needs an owner.";
      }
      {
        assertion = cfg.busy.command == null -> cfg.busy.interval == null && cfg.busy.timeout == null;
        message = "services.tally.worker.busy.interval and timeout need a command.";
      }
    ];

    users.groups.tally-worker = { };
    users.users.tally-worker = {
      isSystemUser = true;
      group = "tally-worker";
      home = directory;
    };
    users.groups.tally-job = lib.mkIf (cfg.commands.user == "tally-job") { };
    users.users.tally-job = lib.mkIf (cfg.commands.user == "tally-job") {
      isSystemUser = true;
      group = "tally-job";
    };

    nix.settings = {
      # It builds derivations without their closure of `.drv` files, which only the trusted may.
      trusted-users = [ "tally-worker" ];
      # The worker refuses to start with a feature that the daemon lacks.
      extra-system-features = lib.mkIf (features != [ ]) features;
      use-cgroups = lib.mkIf cfg.build.cgroup true;
      extra-experimental-features = lib.mkIf cfg.build.cgroup [ "cgroups" ];
    };

    # Nix makes a group for each build, but does not have it count memory. That can be switched on
    # only once the daemon has left the unit's own group, and must be off for the next to enter it.
    systemd.services.nix-daemon = lib.mkIf cfg.build.cgroup {
      serviceConfig.Delegate = true;
      postStart = ''
        for _ in $(seq 50); do
          if echo +memory 2>/dev/null >${daemonControllers}; then break; fi
          sleep 0.1
        done
      '';
      postStop = ''
        echo -memory >${daemonControllers} || true
      '';
    };

    systemd.services.tally-worker = {
      description = "Tally worker";
      wantedBy = [ "multi-user.target" ];
      # Not `requires`: its jobs go on while the scheduler restarts.
      wants = neededUnits;
      after = neededUnits ++ [ "nix-daemon.service" ];
      path = [
        config.nix.package
        pkgs.git
        pkgs.openssh
      ]
      ++ lib.optionals cfg.commands.enable ([ pkgs.bash ] ++ cfg.commands.packages);
      environment =
        config.networking.proxy.envVars
        // common.present {
          HOME = directory;
          NIX_USER_CONF_FILES = credentials.paths.nix-config;
        };

      serviceConfig =
        common.serviceConfig
        // {
          ExecStart = utils.escapeSystemdExecArgs (
            [
              (lib.getExe config.services.tally.package)
              "worker"
            ]
            ++ builtins.concatLists flags
            ++ cfg.extraArguments
          );
          LoadCredential = credentials.load;
          StateDirectory = "tally-worker";

          # It makes groups of its own for its jobs, and reads the host's memory and the daemon's
          # processes in /proc, so none of those can be hidden from it.
          Delegate = true;
          OOMPolicy = "continue";
          # SIGTERM makes the worker drain, and must not reach the jobs that it is waiting for.
          KillMode = "mixed";
          TimeoutStopSec = cfg.drainTimeout;
          # It exits with 0 once `tally workers drain` is done, and with 3 once it has been removed.
          Restart = "on-failure";
          RestartPreventExitStatus = 3;
        }
        // (if cfg.commands.enable then commandsConfig else nixOnlyConfig);
    };
  };
}
