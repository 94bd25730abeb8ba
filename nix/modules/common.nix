# What the scheduler's module and the worker's share.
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
in
{
  inherit hostAndPort optionalOption present;

  labelsOption =
    description:
    lib.mkOption {
      type = with lib.types; attrsOf (either str (either number bool));
      default = { };
      example.price = 0.5;
      inherit description;
    };

  schedulerDirectory = "/var/lib/tally";

  # How the scheduler is reached from its own host.
  localUrl = { address, port, ... }: "http://${hostAndPort (loopback.${address} or address) port}";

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

  # What both services can work under. Each adds what else it can do without.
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
