# Two derivations that need no nixpkgs: tally build -L --file docs/examples/hello.nix
let
  build = name: script: derivation {
    inherit name;
    system = builtins.currentSystem;
    builder = "/bin/sh";
    args = [ "-ec" script ];
  };
  place = build "place" "echo the farm > $out";
in
build "hello" ''
  echo "reading ${place}"
  read -r place < ${place}
  echo "Hello from $place" > $out
''
