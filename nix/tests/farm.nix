# A farm of three virtual machines: the scheduler with a worker for commands, a builder, and a
# client that trusts nothing but the farm's key.
{ pkgs, ... }:

let
  builds = pkgs.writeText "builds.nix" ''
    let
      build = name: script: derivation {
        inherit name;
        system = builtins.currentSystem;
        builder = "/bin/sh";
        args = [ "-ec" script ];
        requiredSystemFeatures = [ "builder" ];
      };
      busybox = builtins.path {
        name = "busybox";
        path = ${pkgs.pkgsStatic.busybox}/bin;
      };
      word = build "word" "echo hello > $out";
    in
    {
      greeting = build "greeting" "read word < ''${word}; echo $word farm > $out";
      slow = build "slow" "''${busybox}/busybox sleep 20; echo > $out";
    }
  '';

  commands = pkgs.writeText "commands.json" (
    builtins.toJSON {
      jobs = [
        {
          name = "unprivileged";
          command = ''
            [ "$(id -u)" -gt 2100000000 ] && ! cat /run/credentials/tally-worker.service/token
          '';
        }
      ];
    }
  );
in
{
  name = "tally-farm";

  defaults = {
    virtualisation.memorySize = 2048;
    virtualisation.diskSize = 4096;
    virtualisation.writableStoreUseTmpfs = false;
  };

  nodes = {
    scheduler.services.tally = {
      scheduler = {
        enable = true;
        address = "::";
        openFirewall = true;
        publicCache = true;
        upstreams = [ ];
      };
      worker = {
        enable = true;
        commands.enable = true;
      };
    };

    builder = {
      nix.settings.system-features = [ "builder" ];
      services.tally.worker = {
        enable = true;
        url = "http://scheduler:7878";
        tokenFile = "/root/worker.token";
        build.cgroup = true;
      };
    };

    client =
      { config, ... }:
      {
        environment.systemPackages = [ config.services.tally.package ];
        environment.variables = {
          TALLY_URL = "http://scheduler:7878";
          TALLY_TOKEN_FILE = "/root/token";
        };
      };
  };

  testScript = ''
    import json

    def admin(arguments):
        return scheduler.succeed(f"tally {arguments} --data-dir /var/lib/tally").strip()

    start_all()
    scheduler.wait_for_unit("tally-scheduler.service")

    with subtest("the state is in PostgreSQL"):
        scheduler.succeed("runuser -u tally -- psql tally -c '\\dt' | grep -w jobs")

    with subtest("a local worker joins by itself, and another with a copy of the token"):
        token = scheduler.succeed("cat /var/lib/tally/worker.token").strip()
        builder.succeed(f"echo {token} > /root/worker.token", "systemctl restart tally-worker")
        retry(lambda _: len(json.loads(admin("workers --json"))) == 2)

    with subtest("commands run as a user who cannot read the worker's token"):
        admin("submit --wait ${commands}")

    with subtest("a client builds on the farm"):
        client.succeed(f"echo {admin('token create --role member')} > /root/token")
        client.succeed("tally build --file ${builds} greeting --out-link /root/result")
        assert client.succeed("cat /root/result") == "hello farm\n"

    with subtest("a fresh store takes the result from the cache, with its signature"):
        output = client.succeed("readlink /root/result").strip()
        key = json.loads(admin("cache --json"))["public_key"]
        client.succeed(
            f"nix-store --store /root/fresh --realise {output}"
            f" --option substituters http://scheduler:7878/cache --option trusted-public-keys {key}"
        )

    with subtest("the daemon's builds count their memory, after a restart too"):
        builder.succeed("systemctl restart nix-daemon")
        run = client.succeed("tally build --file ${builds} slow --detach").strip()
        builder.wait_until_succeeds(
            "cat /sys/fs/cgroup/system.slice/nix-daemon.service/nix-build-*/memory.peak"
        )

    with subtest("a stopped worker finishes its build, though the scheduler restarts"):
        scheduler.succeed("systemctl restart tally-scheduler")
        builder.succeed("systemctl stop tally-worker")
        client.succeed(f"tally wait {run}", timeout=60)
  '';
}
