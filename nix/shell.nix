# All that `./check` needs.
{
  mkShell,
  cargo,
  clippy,
  git,
  nginx,
  nix,
  openssh,
  openssl,
  pgbouncer,
  pkgsStatic,
  postgresql,
  prometheus,
  rustc,
  rustfmt,
  shellcheck,
}:

mkShell {
  packages = [
    cargo
    clippy
    git
    nginx
    openssh
    openssl
    pgbouncer
    postgresql
    prometheus.cli
    rustc
    rustfmt
    shellcheck
  ];
  env = {
    TALLY_TEST_NIX = "${nix}/bin";
    TALLY_TEST_BUSYBOX = "${pkgsStatic.busybox}/bin/busybox";
  };
}
