# The values of `services.tally` between which the virtual machine switches.
{ publicKey }:

let
  scheduler = {
    enable = true;
    upstreams = [ ];
    signingKeyFile = "/secrets/signing-key";
  };
  worker = {
    enable = true;
    # More than the machine has build users.
    slots = 40;
    systems = [
      "x86_64-linux"
      "made-up"
    ];
    features = [ "shiny" ];
  };
  ssh = {
    enable = true;
    users.ann.keys = [ publicKey ];
  };
in
{
  plain = { inherit scheduler ssh worker; };

  counted = {
    inherit ssh;
    scheduler = scheduler // {
      scoringPolicy = "critical-path";
    };
    worker = worker // {
      slots = 3;
      build.cgroup = true;
      commands.enable = true;
      resources.gpu = 1;
    };
  };

  relay = {
    inherit scheduler;
    relay = {
      enable = true;
      knownHostsFile = "/secrets/known-hosts";
      machines = [
        {
          hostName = "127.0.0.1";
          sshUser = "builder";
          sshKey = "/secrets/ssh-key";
          system = "x86_64-linux";
          maxJobs = 2;
        }
        {
          hostName = "localhost";
          protocol = null;
          sshKey = "/secrets/absent";
          system = "i686-linux";
        }
      ];
    };
  };

  standby.scheduler = scheduler // {
    database.urlFile = "/secrets/database-url";
    failover.enable = true;
    # A standby does not call its bucket.
    storage = {
      url = "s3://tally";
      endpoint = "http://127.0.0.1:1";
      environmentFile = "/secrets/aws";
    };
  };
}
