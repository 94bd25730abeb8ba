{
  lib,
  rustPlatform,
  versionCheckHook,
}:

rustPlatform.buildRustPackage {
  pname = "tally";
  inherit ((lib.importTOML ../Cargo.toml).workspace.package) version;

  src = lib.fileset.toSource {
    root = ../.;
    fileset = lib.fileset.unions [
      ../Cargo.lock
      ../Cargo.toml
      ../LICENSE-APACHE
      ../LICENSE-MIT
      ../backend
      ../migrations
      ../rules
      ../web
    ];
  };
  cargoLock.lockFile = ../Cargo.lock;

  # The tests start Nix's sandbox, which cannot be done from within it. `./check` runs them.
  doCheck = false;
  doInstallCheck = true;
  nativeInstallCheckInputs = [ versionCheckHook ];

  meta = {
    description = "Job-scoring scheduler for build farms";
    license = [
      lib.licenses.mit
      lib.licenses.asl20
    ];
    mainProgram = "tally";
    platforms = lib.platforms.linux ++ lib.platforms.darwin;
  };
}
