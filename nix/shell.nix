# All that `./check` needs.
{
  mkShell,
  cargo,
  clippy,
  git,
  nix,
  openssh,
  pkgsStatic,
  postgresql,
  rustc,
  rustfmt,
  shellcheck,
}:

mkShell {
  packages = [
    cargo
    clippy
    git
    openssh
    postgresql
    rustc
    rustfmt
    shellcheck
  ];
  env = {
    TALLY_TEST_NIX = "${nix}/bin";
    TALLY_TEST_BUSYBOX = "${pkgsStatic.busybox}/bin/busybox";
  };
}
