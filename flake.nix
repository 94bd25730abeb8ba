{
  description = "Tally, a job-scoring scheduler for build farms";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";

  outputs =
    { self, nixpkgs }:
    let
      linux = [
        "x86_64-linux"
        "aarch64-linux"
      ];
      each = systems: outputs: nixpkgs.lib.genAttrs systems (system: outputs nixpkgs.legacyPackages.${system});
      packageFor = pkgs: self.packages.${pkgs.stdenv.hostPlatform.system}.default;
    in
    {
      packages = each (linux ++ [ "aarch64-darwin" ]) (pkgs: {
        default = pkgs.callPackage ./nix/package.nix { };
      });

      devShells = each linux (pkgs: {
        default = pkgs.callPackage ./nix/shell.nix { };
      });

      # The package comes from this flake's nixpkgs, since a host's may have too old a Rust.
      nixosModules.default =
        { lib, pkgs, ... }:
        {
          imports = [ ./nix/modules ];
          services.tally.package = lib.mkDefault (packageFor pkgs);
        };

      checks = each linux (pkgs: {
        package = packageFor pkgs;
        farm = pkgs.testers.runNixOSTest {
          imports = [ ./nix/tests/farm.nix ];
          defaults.imports = [ self.nixosModules.default ];
        };
      });
    };
}
