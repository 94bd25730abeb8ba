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

  joining = common.joining "worker" cfg scheduler;

  # Nix runs as many builds at once as it has build users, of which NixOS makes 32 or `max-jobs`.
  # The cores of the host are not known here.
  buildUsers = if cfg.slots == null then 128 else cfg.slots;
  maxJobs = config.nix.settings.max-jobs or "auto";
  lacksBuildUsers =
    !(config.nix.settings.auto-allocate-uids or false)
    && buildUsers > 32
    && (maxJobs == "auto" || buildUsers > maxJobs);

  credentials = common.credentials "tally-worker" {
    token = joining.tokenFile;
    nix-config = cfg.nixConfigFile;
  };

  flags = common.flags {
    inherit (cfg)
      name
      slots
      cores
      memory
      owner
      ;
    inherit (joining) url;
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

  neededUnits =
    joining.units ++ [ "nix-daemon.socket" ] ++ lib.optional cfg.build.cgroup "tally-build-cgroups.service";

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
    # Commands may use GPUs and /dev/kvm, as far as the modes of those files let everybody. Older
    # versions of systemd close devices for the clock's sake too.
    PrivateDevices = false;
    ProtectClock = false;
    StateDirectoryMode = "0711";
    UMask = "0022";
    # Commands inherit these, and may be run by a JIT compiler or look up interfaces.
    MemoryDenyWriteExecute = false;
    RestrictAddressFamilies = common.serviceConfig.RestrictAddressFamilies ++ [ "AF_NETLINK" ];
    SystemCallFilter = [ "@system-service" ];
  };
in
{
  config = lib.mkIf cfg.enable {
    assertions = joining.assertions ++ [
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
      # The worker refuses to start with a feature or a system that the daemon lacks.
      extra-system-features = lib.mkIf (features != [ ]) features;
      extra-extra-platforms = lib.mkIf (cfg.systems != [ ]) cfg.systems;
    };
    # It wins over NixOS's default, and yields to the host's own configuration.
    nix.nrBuildUsers = lib.mkIf lacksBuildUsers (lib.mkOverride 900 buildUsers);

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
            ++ flags
            ++ cfg.extraArguments
          );
          LoadCredential = credentials.load;
          StateDirectory = "tally-worker";

          # It makes groups of its own for its jobs, and reads the host's memory and the daemon's
          # processes in /proc, so none of those can be hidden from it.
          Delegate = true;
          OOMPolicy = "continue";
        }
        // common.workerLifetime cfg.drainTimeout
        // (if cfg.commands.enable then commandsConfig else nixOnlyConfig);
    };
  };
}
