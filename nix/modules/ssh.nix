# Lets Nix itself use the farm, as ssh-ng://tally-ssh@HOST, through the system's SSH server.
{
  config,
  lib,
  pkgs,
  utils,
  ...
}:

let
  inherit (lib) mkOption types;
  common = import ./common.nix { inherit lib; };

  cfg = config.services.tally.ssh;
  inherit (config.services.tally) scheduler;
  account = "tally-ssh";
  directory = "/var/lib/${account}";
  unit = "tally-ssh-keys";
  credentials = common.credentials unit {
    token = if cfg.tokenFile == null then "${common.schedulerDirectory}/admin.token" else cfg.tokenFile;
  };

  usersFile = (pkgs.formats.toml { }).generate "tally-ssh-users.toml" {
    users = builtins.mapAttrs (_: user: {
      inherit (user) keys project trusted;
      keep_going = user.keepGoing;
    }) cfg.users;
  };

  flag =
    description:
    mkOption {
      type = types.bool;
      default = false;
      inherit description;
    };

  user.options = {
    keys = mkOption {
      type = types.listOf types.str;
      example = [ "ssh-ed25519 AAAAC3Nz… root@laptop" ];
      description = "Its public SSH keys.";
    };
    project = mkOption {
      type = types.str;
      default = "default";
      description = "The project that its builds belong to.";
    };
    trusted = flag "Whether it may put any store path in the cache, which every project then uses.";
    keepGoing = flag "Whether its runs go on after a failure. Nix does not pass its own flag on.";
  };
in
{
  options.services.tally.ssh = {
    enable = lib.mkEnableOption "builds from stock Nix, through `ssh-ng://${account}@HOST`";
    tokenFile = common.secretOption "/run/secrets/tally-admin-token" ''
      A superuser's token, with which the users' are made. Only a farm with failover needs it.
    '';
    users = mkOption {
      type = types.attrsOf (types.submodule user);
      default = { };
      description = "Who may connect. Each gets a member's token under its name.";
    };
  };

  config = lib.mkIf cfg.enable {
    assertions = [
      {
        assertion = scheduler.enable;
        message = "services.tally.ssh needs the scheduler on the same host.";
      }
      {
        assertion = scheduler.failover.enable -> cfg.tokenFile != null;
        message = "services.tally.ssh needs a tokenFile with failover, since a standby writes no tokens.";
      }
    ];

    users.groups.${account} = { };
    users.users.${account} = {
      isSystemUser = true;
      group = account;
      # The SSH server runs even a forced command through the account's shell.
      shell = "${pkgs.bash}/bin/sh";
    };

    services.openssh.enable = true;
    # A client that vanishes must be noticed, or its builds would stay attended.
    services.openssh.extraConfig = ''
      Match User ${account}
        AuthorizedKeysFile ${directory}/authorized_keys
        AuthenticationMethods publickey
        ClientAliveInterval 30
        DisableForwarding yes
      Match All
    '';

    systemd.services.${unit} = {
      description = "Tally's tokens for SSH keys";
      wantedBy = [ "multi-user.target" ];
      wants = [ "tally-scheduler.service" ];
      after = [ "tally-scheduler.service" ];

      serviceConfig = common.serviceConfig // {
        Type = "oneshot";
        Restart = "on-failure";
        ExecStart = utils.escapeSystemdExecArgs [
          (lib.getExe config.services.tally.package)
          "ssh-keys"
          "${usersFile}"
          "--dir=${directory}"
          "--url=${common.localUrl scheduler}"
          "--token-file=${credentials.paths.token}"
        ];
        LoadCredential = credentials.load;
        User = account;
        Group = account;
        StateDirectory = account;
      };
    };
  };
}
