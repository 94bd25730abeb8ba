{ lib, ... }:

let
  inherit (lib) mkEnableOption mkOption types;
  inherit (import ./common.nix { inherit lib; })
    drainTimeoutOption
    labelsOption
    optionalOption
    secretOption
    ;

  listOption =
    type: description:
    mkOption {
      type = types.listOf type;
      default = [ ];
      inherit description;
    };
in
{
  options.services.tally.worker = {
    enable = mkEnableOption "a Tally worker, which builds through this host's Nix daemon";

    url = optionalOption types.str "https://tally.example.org" ''
      The scheduler's address. Without it, the worker joins the scheduler on this host.
    '';
    tokenFile = secretOption "/run/secrets/tally-worker-token" ''
      A file that holds a worker's token. A worker without a `url` needs none.
    '';

    name = optionalOption types.str "builder-1" ''
      Its name, unique in the farm. The default is the host's.
    '';
    slots = optionalOption types.ints.positive 8 ''
      How many jobs it runs at once. The default is one for each core.
    '';
    cores = optionalOption types.ints.positive 4 ''
      The `NIX_BUILD_CORES` of every build. By default a build gets the cores that are idle.
    '';
    memory = optionalOption types.str "32GiB" ''
      The memory that it offers, whatever else the host is doing. The default is what is available.
    '';
    minFree = optionalOption types.str "20GiB" ''
      With less free disk space than this, it takes no work and collects garbage.
    '';
    maxFree = optionalOption types.str "100GiB" "It collects garbage until this much is free.";
    ownStore = mkEnableOption "collecting all garbage in this host's Nix store, not only the worker's";

    systems = listOption types.str "The systems that it builds for, in place of those of its Nix. Nix gets them too.";
    features = listOption types.str "Its features, besides `nix.settings.system-features`. Nix gets them too.";
    mandatoryFeatures = listOption types.str "It takes only builds that require all of these.";

    resources = mkOption {
      type = types.attrsOf types.ints.unsigned;
      default = { };
      example.gpu = 4;
      description = "How many it has of each counted resource of its own.";
    };

    labels = labelsOption "What the policy's rules may read about it.";

    owner = optionalOption types.str "ann" "Whose machine it is, if the farm only borrows it.";
    busy = {
      cores = optionalOption types.number 2 ''
        The owner is using it while other processes keep more than this many cores busy.
      '';
      command = optionalOption types.str "test -e /run/in-use" ''
        A shell command that exits with 0 while the owner is using it, and with 1 while they are not.
      '';
      interval = optionalOption types.str "30s" "The pause between two runs of that command.";
      timeout = optionalOption types.str "10s" "How long it may take.";
    };

    fetch = mkOption {
      type = types.bool;
      default = true;
      description = "Whether it fetches flakes, and downloads from upstreams itself.";
    };
    nixConfigFile = secretOption "/run/secrets/tally-nix.conf" ''
      Lines of `nix.conf` for the worker alone, such as `ssl-cert-file`.
    '';

    build.cgroup = mkEnableOption ''
      a control group for each build of this host's Nix daemon, through Nix's experimental
      `use-cgroups`. The worker then has the kernel's figures for each build's peak memory and kills
    '';

    commands = {
      enable = mkEnableOption ''
        jobs that are plain commands, outside Nix's sandbox. The worker then runs as root, in order
        to run each project's as a user who has neither its token nor Nix's trust
      '';
      packages = listOption types.package "What commands find on their `PATH`.";
      user = optionalOption types.str "tally-job" ''
        One user who runs the commands of all projects, in place of a user for each. The module
        creates `tally-job` if that is named.
      '';
      uidBase = optionalOption types.ints.positive 3000000 ''
        The number that a project's id is added to, for the id of its user.
      '';
    };

    trustSubmitters = mkEnableOption ''
      members' builds even where this host's Nix does not sandbox them, and their commands even
      as the worker's own user
    '';

    drainTimeout = drainTimeoutOption;

    extraArguments = listOption types.str "More arguments for `tally worker`.";
  };
}
