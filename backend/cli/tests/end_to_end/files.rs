//! Inputs on their way in, and outputs on their way out.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::farm::Farm;
use crate::process::assert_has;

const JOB_FILE: &str = r#"
[[jobs]]
name = "gather"
command = "mkdir -p out/bin && ./gather.sh > out/all && cp gather.sh out/bin/"
inputs = ["gather.sh", "parts"]
outputs = ["out"]
"#;

#[test]
fn inputs_are_uploaded_once_and_outputs_come_back() {
    let farm = Farm::start();
    let _worker = farm.worker("only", &[]);
    farm.write("project/jobs.toml", JOB_FILE);
    farm.write("project/gather.sh", "#!/bin/sh\ncat parts/a parts/link 'parts/deep/b é'\n");
    fs::set_permissions(farm.path("project/gather.sh"), Permissions::from_mode(0o755)).unwrap();
    farm.write("project/parts/a", "one\n");
    farm.write("project/parts/deep/b é", "two\n");
    symlink("a", farm.path("project/parts/link")).unwrap();
    let submit = || {
        let ended = farm.run(&["submit", "project/jobs.toml", "--wait"]);
        assert_eq!(ended.status, Some(0), "{ended:#?}");
        ended.stderr
    };

    assert_has(&submit(), &["Uploaded 3 files"]);
    assert!(!submit().contains("Uploaded"));
    farm.write("project/parts/a", "new\n");
    assert_has(&submit(), &["Uploaded 1 file (4 B)"]);

    let [job] = farm.job_ids("3");
    let saved = farm.run(&["download", &job, "--to", "saved"]).ok();
    assert_has(&saved, &["saved/out/all\n", "saved/out/bin/gather.sh\n"]);
    assert_eq!(farm.read("saved/out/all"), "new\nnew\ntwo\n");
    let is_executable = |name| farm.path(name).metadata().unwrap().permissions().mode() & 0o100 > 0;
    assert_eq!(["saved/out/all", "saved/out/bin/gather.sh"].map(is_executable), [false, true]);
}
