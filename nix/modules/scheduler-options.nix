{
  config,
  lib,
  pkgs,
  ...
}:

let
  inherit (lib) mkEnableOption mkOption types;
  inherit (import ./common.nix { inherit lib; }) optionalOption secretOption;

  cfg = config.services.tally.scheduler;

  builtInPolicies = [
    "simple"
    "resource-aware"
    "critical-path"
    "fair-share"
    "priority-fifo"
  ];

  slotsOption =
    transfers:
    mkOption {
      type = types.ints.unsigned;
      default = 0;
      example = 16;
      description = "How many ${transfers} the farm's cache serves at once. 0 is no limit.";
    };

  upstream.options = {
    url = mkOption {
      type = types.str;
      description = "The binary cache's address.";
    };
    publicKeys = mkOption {
      type = types.listOf types.str;
      description = "The keys of which one must have signed each path.";
    };
  };

  notification = {
    webhookFile = secretOption "/run/secrets/tally-webhook" ''
      A file that holds a URL, to which the result of each run is posted.
    '';
    program = optionalOption types.path "/run/current-system/sw/bin/tell-ci" ''
      A program that is given the result of each run. It runs in the scheduler's sandbox.
    '';
  };

  task.options = notification // {
    flake = mkOption {
      type = types.str;
      example = "git+https://example.org/website?ref=main";
      description = "The flake to evaluate.";
    };
    attributes = mkOption {
      type = types.listOf types.str;
      default = [ "checks.*.*" ];
      description = "Patterns for the attributes to build.";
    };
    interval = optionalOption types.str "1h" "How often the task starts by itself.";
  };
in
{
  options.services.tally.scheduler = {
    enable = mkEnableOption "Tally's scheduler, with its job board and binary cache";

    address = mkOption {
      type = types.str;
      default = "127.0.0.1";
      example = "::";
      description = "The IP address on which it serves plain HTTP.";
    };
    port = mkOption {
      type = types.ints.between 1 65535;
      default = 7878;
      description = "The port on which it does.";
    };
    openFirewall = mkEnableOption "access to that port through the firewall";

    scoringPolicy = mkOption {
      type = types.enum (builtInPolicies ++ builtins.attrNames cfg.policies);
      default = "resource-aware";
      description = "The rules by which jobs are scored: a built-in policy, or one of `policies`.";
    };
    policies = mkOption {
      type = types.attrsOf (
        types.submodule {
          options.rules = mkOption {
            type = types.attrsOf types.number;
            description = "The weight of each rule, by its name. Other rules are switched off.";
          };
        }
      );
      default = { };
      example.shortest-first.rules.EstimatedTimeRule = 2.0;
      description = "Scoring policies of your own, by name.";
    };

    database = {
      createLocally = mkOption {
        type = types.bool;
        default = cfg.database.urlFile == null;
        defaultText = lib.literalExpression "config.services.tally.scheduler.database.urlFile == null";
        description = ''
          Whether to keep the state in PostgreSQL on this host.
          With neither this nor `urlFile`, it is kept in SQLite.
        '';
      };
      urlFile = secretOption "/run/secrets/tally-database-url" ''
        A file that holds the URL of another PostgreSQL database.
      '';
    };

    nar.maxConcurrentDownloads = slotsOption "downloads";
    upload.concurrency = slotsOption "uploads";

    publicBoard = mkEnableOption "reading the board, with every job's command and log, without logging in";

    publicCache = mkEnableOption "reading the binary cache without a token";
    signingKeyFile = secretOption "/run/secrets/tally-signing-key" ''
      The secret key with which the binary cache signs its paths, as `nix key generate-secret`
      writes it. Without it, the scheduler makes one at its first start.
    '';

    upstreams = mkOption {
      type = types.listOf (types.submodule upstream);
      default = [
        {
          url = "https://cache.nixos.org";
          publicKeys = [ "cache.nixos.org-1:6NCHdD59X431o0gWypbMrAURkbJ16ZPMQFGspcDShjY=" ];
        }
      ];
      description = "Binary caches from which outputs are copied instead of being built.";
    };

    tasks = mkOption {
      type = types.attrsOf (types.attrsOf (types.submodule task));
      default = { };
      example.website.nightly = {
        flake = "git+https://example.org/website";
        interval = "1d";
      };
      description = "Flakes to build again and again, by project and then by name.";
    };
    notify = notification;

    settings = mkOption {
      inherit (pkgs.formats.toml { }) type;
      default = { };
      example.scheduler.lease = "2m";
      description = ''
        Any other keys of the config file. They are in the Nix store, so keep secrets out of them.
      '';
    };
  };
}
