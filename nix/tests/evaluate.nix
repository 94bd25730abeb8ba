# Evaluates the modules for one value of `services.tally`, with stand-ins for the rest of NixOS.
# To use the real library instead: --arg lib 'import <nixpkgs/lib>'
{
  tally,
  buildMachines ? [ ],
  lib ? import ./library.nix,
}:

let
  inherit (lib) types;

  package = name: {
    type = "derivation";
    outPath = "/${name}";
    meta.mainProgram = name;
  };

  pkgs = {
    bash = package "bash";
    git = package "git";
    openssh = package "openssh";
    callPackage = _: _: package "tally";
    # A test finds the scheduler's settings among its options, and any other file in place of its name.
    formats.toml = _: {
      type = types.anything;
      generate = name: value: if name == "tally.toml" then "/${name}" else builtins.toJSON value;
    };
    runCommand = _: _: command: command;
    stdenv.hostPlatform = { };
    stdenv.buildPlatform.canExecute = _: true;
  };

  # The arguments stay a list, for a test to run.
  utils.escapeSystemdExecArgs = arguments: arguments;

  option = type: default: lib.mkOption { inherit type default; };
  list = option (types.listOf types.anything) [ ];
  set = option types.anything { };

  host.options = {
    assertions = list;
    environment.etc = set;
    environment.systemPackages = list;
    networking.firewall.allowedTCPPorts = list;
    networking.proxy.envVars = set;
    nix.buildMachines = option (types.listOf types.anything) buildMachines;
    nix.nrBuildUsers = option types.number 32;
    nix.package = option types.package (package "nix");
    nix.settings = set;
    services.openssh = set;
    services.postgresql = {
      enable = option types.bool false;
      ensureDatabases = list;
      ensureUsers = list;
      settings.port = option types.number 5432;
    };
    system.checks = list;
    systemd.services = set;
    users = set;
  };

  evaluated = lib.evalModules {
    modules = [
      ../modules
      host
      { config.services = { inherit tally; }; }
    ];
    specialArgs = { inherit pkgs utils; };
  };
  inherit (evaluated) config options;
  failed = builtins.filter (check: !check.assertion) config.assertions;
in
if failed != [ ] then
  throw (builtins.head failed).message
else
  {
    config = removeAttrs config [ "assertions" ];
    policies = options.services.tally.scheduler.scoringPolicy.type.functor.payload.values;
  }
