# `build.cgroup`: Nix makes a group for each build, and this has those groups count memory.
{ config, lib, ... }:

let
  cfg = config.services.tally.worker;
  functions = builtins.readFile ./count-builds.sh;
in
{
  config = lib.mkIf (cfg.enable && cfg.build.cgroup) {
    nix.settings = {
      use-cgroups = true;
      extra-experimental-features = [ "cgroups" ];
    };

    systemd.services.nix-daemon = {
      serviceConfig.Delegate = true;
      postStop = "${functions}stop_counting";
    };

    # Switching the option off stops this unit as it was defined. The daemon is restarted only
    # after its own unit has lost the hook above, and could then not enter its group.
    systemd.services.tally-build-cgroups = {
      description = "Memory accounting for each of Nix's builds";
      wantedBy = [ "nix-daemon.service" ];
      bindsTo = [ "nix-daemon.service" ];
      after = [ "nix-daemon.service" ];
      script = "${functions}start_counting";
      postStop = "${functions}stop_counting";
      serviceConfig = {
        Type = "oneshot";
        RemainAfterExit = true;
      };
    };
  };
}
