{
  config,
  lib,
  pkgs,
  ...
}:

let
  cfg = config.services.tally;
in
{
  imports = [
    ./relay.nix
    ./scheduler.nix
    ./scheduler-options.nix
    ./ssh.nix
    ./worker.nix
    ./worker-cgroups.nix
    ./worker-options.nix
  ];

  options.services.tally.package = lib.mkOption {
    type = lib.types.package;
    default = pkgs.callPackage ../package.nix { };
    defaultText = lib.literalExpression "pkgs.callPackage ./nix/package.nix { }";
    description = "The package that all units run from.";
  };

  config = lib.mkIf (cfg.scheduler.enable || cfg.worker.enable || cfg.relay.enable) {
    environment.systemPackages = [ cfg.package ];
  };
}
