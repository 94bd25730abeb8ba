# What the modules share.
{ lib }:

let
  present = lib.filterAttrs (_: value: value != null);

  optionalOption =
    type: example: description:
    lib.mkOption {
      type = lib.types.nullOr type;
      default = null;
      inherit example description;
    };

  hostAndPort =
    address: port: "${if lib.hasInfix ":" address then "[${address}]" else address}:${toString port}";

  loopback = {
    "0.0.0.0" = "127.0.0.1";
    "::" = "::1";
  };

  schedulerDirectory = "/var/lib/tally";

  # How the scheduler is reached from its own host.
  localUrl = { address, port, ... }: "http://${hostAndPort (loopback.${address} or address) port}";

  # A flag is left out for null or false, and repeated for a list.
  flag =
    name: value:
    if value == null || builtins.isBool value then
      lib.optional (value == true) "--${name}"
    else if builtins.isList value then
      builtins.concatMap (flag name) value
    else
      [ "--${name}=${toString value}" ];
in
{
  inherit
    hostAndPort
    localUrl
    optionalOption
    present
    schedulerDirectory
    ;

  flags = set: builtins.concatLists (lib.mapAttrsToList flag set);

  # How a worker or a relay, with these options, finds its scheduler.
  joining =
    name: cfg: scheduler:
    let
      isLocal = cfg.url == null;
      localToken = "${schedulerDirectory}/worker.token";
    in
    {
      url = if isLocal then localUrl scheduler else cfg.url;
      tokenFile = if cfg.tokenFile == null then localToken else cfg.tokenFile;
      # Ordering also keeps these up while it drains at shutdown.
      units = [ "network-online.target" ] ++ lib.optional isLocal "tally-scheduler.service";
      assertions = [
        {
          assertion = isLocal -> scheduler.enable;
          message = "services.tally.${name}.url must be set, unless this host runs the scheduler.";
        }
        {
          assertion = isLocal || cfg.tokenFile != null;
          message = "services.tally.${name}.url needs a tokenFile, such as a copy of the scheduler's ${localToken}.";
        }
        {
          assertion = scheduler.failover.enable -> cfg.tokenFile != null;
          message = "services.tally.${name} needs a tokenFile with failover, since a standby writes no tokens.";
        }
      ];
    };

  # How systemd is to stop and restart `tally worker`.
  workerLifetime = drainTimeout: {
    # SIGTERM makes it drain, and must not reach the jobs that it is waiting for.
    KillMode = "mixed";
    TimeoutStopSec = drainTimeout;
    # It exits with 0 once `tally workers drain` is done, and with 3 once it has been removed.
    Restart = "on-failure";
    RestartPreventExitStatus = 3;
  };

  drainTimeoutOption = lib.mkOption {
    type = lib.types.str;
    default = "15min";
    example = "infinity";
    description = ''
      How long stopping it waits for its jobs to finish, as systemd writes a time span.
      Those that are still running then are killed, and run again.
    '';
  };

  labelsOption =
    description:
    lib.mkOption {
      type = with lib.types; attrsOf (either str (either number bool));
      default = { };
      example.price = 0.5;
      inherit description;
    };

  # Its type refuses a path in the Nix store, where everyone could read it.
  secretOption = optionalOption lib.types.externalPath;

  # Secret files by name, some of them null, as systemd hands them to a service.
  credentials = service: files: {
    # Unlike interpolation, `toString` does not copy a path to the store.
    load = lib.mapAttrsToList (name: file: "${name}:${toString file}") (present files);
    paths = builtins.mapAttrs (
      name: file: if file == null then null else "/run/credentials/${service}.service/${name}"
    ) files;
  };

  # What all units can work under. Each adds what else it can do without.
  serviceConfig = {
    Type = "exec";
    Restart = "always";
    RestartSec = 5;
    LimitNOFILE = 65536;

    CapabilityBoundingSet = "";
    LockPersonality = true;
    MemoryDenyWriteExecute = true;
    NoNewPrivileges = true;
    PrivateDevices = true;
    PrivateIPC = true;
    PrivateTmp = true;
    ProtectClock = true;
    ProtectHome = true;
    ProtectHostname = true;
    ProtectKernelLogs = true;
    ProtectKernelModules = true;
    ProtectKernelTunables = true;
    ProtectSystem = "strict";
    RemoveIPC = true;
    RestrictAddressFamilies = [
      "AF_INET"
      "AF_INET6"
      "AF_UNIX"
    ];
    RestrictNamespaces = true;
    RestrictRealtime = true;
    RestrictSUIDSGID = true;
    StateDirectoryMode = "0700";
    SystemCallArchitectures = "native";
    SystemCallErrorNumber = "EPERM";
    UMask = "0077";
  };
}
