# A worker for each remote builder that this host's Nix has. Those need nothing of Tally.
{
  config,
  lib,
  pkgs,
  utils,
  ...
}:

let
  inherit (lib) mkEnableOption mkOption types;
  common = import ./common.nix { inherit lib; };

  cfg = config.services.tally.relay;
  joining = common.joining "relay" cfg config.services.tally.scheduler;
  directory = "/var/lib/tally-relay";

  # Only root may read the machines' keys, so each reaches the unit as a credential.
  keyOf = machine: if machine.sshKey or null == null then cfg.sshKeyFile else machine.sshKey;
  keyName = machine: "key-${builtins.hashString "sha256" (toString (keyOf machine))}";
  keys = builtins.listToAttrs (map (it: lib.nameValuePair (keyName it) (keyOf it)) cfg.machines);
  credentials = common.credentials "tally-relay" (
    keys
    // {
      token = joining.tokenFile;
      known-hosts = cfg.knownHostsFile;
    }
  );

  # Hydra's way to name this host. Nix then uses no SSH.
  isHere = machine: machine.hostName == "localhost" && machine.sshUser or null == null;

  field = value: if value == null || value == [ ] then "-" else toString value;
  list = values: if values == [ ] then "-" else builtins.concatStringsSep "," values;
  line =
    machine:
    let
      user = if machine.sshUser or null == null then "" else "${machine.sshUser}@";
      # Without a protocol, the name may be that of any store.
      scheme = if machine.protocol or "ssh" == null then "" else "${machine.protocol or "ssh"}://";
    in
    toString [
      "${scheme}${user}${machine.hostName}"
      (if machine.system or null == null then list machine.systems or [ ] else machine.system)
      (field credentials.paths.${keyName machine})
      (field machine.maxJobs or null)
      (field machine.speedFactor or null)
      (list machine.supportedFeatures or [ ])
      (list machine.mandatoryFeatures or [ ])
      (field machine.publicHostKey or null)
    ];
  machinesText = builtins.concatStringsSep "" (map (machine: "${line machine}\n") cfg.machines);
in
{
  options.services.tally.relay = {
    enable = mkEnableOption "a Tally worker for each remote builder, which it reaches by SSH";
    url = common.optionalOption types.str "https://tally.example.org" ''
      The scheduler's address. Without it, the workers join the scheduler on this host.
    '';
    tokenFile = common.secretOption "/run/secrets/tally-worker-token" ''
      A file that holds a worker's token. Without a `url`, none is needed.
    '';
    machines = mkOption {
      type = types.listOf (types.attrsOf types.anything);
      default = config.nix.buildMachines;
      defaultText = lib.literalExpression "config.nix.buildMachines";
      description = "The machines, each with the attributes of an entry in `nix.buildMachines`.";
    };
    sshKeyFile = common.secretOption "/root/.ssh/id_ed25519" "The key for machines that have no `sshKey`.";
    knownHostsFile = common.secretOption "/root/.ssh/known_hosts" ''
      The keys of machines that have no `publicHostKey`, besides `programs.ssh.knownHosts`.
    '';
    trustSubmitters = mkEnableOption "members' builds even where a machine does not sandbox them";
    drainTimeout = common.drainTimeoutOption;
    extraArguments = mkOption {
      type = types.listOf types.str;
      default = [ ];
      description = "More arguments for `tally worker`.";
    };
  };

  config = lib.mkIf cfg.enable {
    assertions = joining.assertions ++ [
      {
        assertion = cfg.machines != [ ];
        message = "services.tally.relay needs some `machines`, which are by default nix.buildMachines.";
      }
    ];

    users.groups.tally-relay = { };
    users.users.tally-relay = {
      isSystemUser = true;
      group = "tally-relay";
      home = directory;
    };

    nix.settings = lib.mkIf (builtins.any isHere cfg.machines) { trusted-users = [ "tally-relay" ]; };

    environment.etc."tally/machines".text = machinesText;

    systemd.services.tally-relay = {
      description = "Tally workers for remote builders";
      wantedBy = [ "multi-user.target" ];
      wants = joining.units;
      after = joining.units;
      restartTriggers = [ machinesText ];
      path = [
        config.nix.package
        pkgs.openssh
      ];
      environment =
        config.networking.proxy.envVars
        // common.present {
          NIX_SSHOPTS =
            if cfg.knownHostsFile == null then
              null
            else
              "-oGlobalKnownHostsFile='/etc/ssh/ssh_known_hosts ${credentials.paths.known-hosts}'";
        };

      serviceConfig =
        common.serviceConfig
        // common.workerLifetime cfg.drainTimeout
        // {
          ExecStart = utils.escapeSystemdExecArgs (
            [
              (lib.getExe config.services.tally.package)
              "worker"
            ]
            ++ common.flags {
              inherit (joining) url;
              token-file = credentials.paths.token;
              data-dir = directory;
              machines = "/etc/tally/machines";
              trust-submitters = cfg.trustSubmitters;
            }
            ++ cfg.extraArguments
          );
          LoadCredential = credentials.load;
          # These stand in for keys that are missing, which then hold up only their own machines.
          SetCredential = lib.mapAttrsToList (name: _: "${name}:missing") (common.present keys);
          User = "tally-relay";
          Group = "tally-relay";
          StateDirectory = "tally-relay";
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
