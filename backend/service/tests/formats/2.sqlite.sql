PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE _sqlx_migrations (
    version BIGINT PRIMARY KEY,
    description TEXT NOT NULL,
    installed_on TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    success BOOLEAN NOT NULL,
    checksum BLOB NOT NULL,
    execution_time BIGINT NOT NULL
);
INSERT INTO _sqlx_migrations VALUES(1,'0001_initial','2027-01-02 15:46:59',1,X'6b9d8e8d3443605dbcfd86a89375460cac9ad5ba81cfced93a36cd61ecf5af7d90ced195cc9ecf9292fa7e674dc1bf17',1782646);
INSERT INTO _sqlx_migrations VALUES(2,'0002_targets_left_out','2027-01-02 15:46:59',1,X'90d4ee9ebd90030b3a243565813586fd090c7041bb5eff4b36b16482c35a7fd7bf9bc6f58addb006af9b9289d33d8aa4',915895);
INSERT INTO _sqlx_migrations VALUES(3,'0003_upstream_paths','2027-01-02 15:46:59',1,X'435aea433f69abe4007d81c50211b015c6eccfcdedd905c20562b1ccce0b07094697f5d2dc0d0036ebc02301a0f0389b',1101463);
INSERT INTO _sqlx_migrations VALUES(4,'0004_request_keys','2027-01-02 15:46:59',1,X'd9e91f432e852a8f5b28548744675786f797a2a7649dfeb4c230509b54461114828ff31a79bf15840682ca114f51802b',1085069);
INSERT INTO _sqlx_migrations VALUES(5,'0005_readers','2027-01-02 15:46:59',1,X'3c36365b38263d6d08176828c385f7e38cb0773116e055eb3db219b6f91cc2c795b311267f4376ec00cb934aaf5dee7b',1595035);
INSERT INTO _sqlx_migrations VALUES(6,'0006_superusers_runs','2027-01-02 15:46:59',1,X'99f49d9f353c8829af7d042e4d04d2f2b4d23e9828414e9185b128ac8f31a2c93dc04db5c375b86fb4f6e59dc4000d86',636345);
INSERT INTO _sqlx_migrations VALUES(7,'0007_losses','2027-01-02 15:46:59',1,X'2671391f74e7b96507da5b6244188855541c909169a404e9efac06d168342a9135b4be0635d6f7a465e83999ae410341',718488);
INSERT INTO _sqlx_migrations VALUES(8,'0008_target_limits','2027-01-02 15:46:59',1,X'53870ac9df7ae03b3abb33275527c03572c752ee6973c1ab01c463ff5a8b267cb45576de0ce63f52bf2a8cb3325ad745',627913);
INSERT INTO _sqlx_migrations VALUES(9,'0009_runs_as_they_ended','2027-01-02 15:46:59',1,X'bb4180555590f70ae22dbe15a40a94e5f9daa0830262e2976d21bdd26a5d60577e574516b745e2b1004c5e2a2630a891',1194113);
INSERT INTO _sqlx_migrations VALUES(10,'0010_refs','2027-01-02 15:46:59',1,X'5aca64556defffec4a8024dad20b998f2d520e30ef5dd897d545bf94dc778ba36366e26ffbf9dc62ad5a3348a20367f9',2599894);
CREATE TABLE farm (
    identity     TEXT    NOT NULL,
    last_run     INTEGER NOT NULL,
    last_job     INTEGER NOT NULL,
    last_attempt INTEGER NOT NULL
) STRICT;
INSERT INTO farm VALUES('4643316fab67c9ea',4,10,7);
CREATE TABLE projects (
    id   INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT    NOT NULL UNIQUE
) STRICT;
INSERT INTO projects VALUES(1,'site');
INSERT INTO projects VALUES(2,'default');
CREATE TABLE tokens (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    hash       TEXT    NOT NULL UNIQUE,
    name       TEXT    NOT NULL,
    role       TEXT    NOT NULL,
    projects   TEXT    NOT NULL,
    trusted    INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER
) STRICT;
INSERT INTO tokens VALUES(1,'67aa547d4014084736c284fb232eda51949b37a3610b2ff498cd23f059f17003','admin','superuser','[]',1,1798904819321338,NULL);
INSERT INTO tokens VALUES(2,'11010b33333db940e0c1563764f59b5c66f3c6363fa4f4681b8e28eda304b8f1','worker','worker','[]',0,1798904819322896,NULL);
INSERT INTO tokens VALUES(3,'4da1d3e8a7dfa6f72bb0e61cc562dd053c7472a5f22929cd000988252354031b','dashboard','viewer','[]',0,1798904819733671,4952504819733671);
CREATE TABLE users (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    name       TEXT    NOT NULL UNIQUE,
    role       TEXT    NOT NULL,
    projects   TEXT    NOT NULL,
    created_at INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    password   TEXT    NOT NULL
, subject TEXT) STRICT;
INSERT INTO users VALUES(1,'ann','member','["site"]',1798904819728060,1798904819728060,'$argon2id$v=19$m=19456,t=2,p=1$7VXv2kyzGxEh307mIi42JA$Ra5gRocTlFcWQ/Gu6yxq2bdgW7Zdqwl3uw/OCsawTFg',NULL);
CREATE TABLE passes (
    hash       TEXT    NOT NULL PRIMARY KEY,
    kind       TEXT    NOT NULL,
    holder     TEXT    NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;
CREATE TABLE credentials (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    hash    TEXT    NOT NULL UNIQUE,
    worker  TEXT    NOT NULL,
    ledger  TEXT    NOT NULL,
    removed INTEGER NOT NULL
) STRICT;
INSERT INTO credentials VALUES(1,'51d01fc0aa7294c9639c58cce80bd35abb18df5c1a2f33832c6e88f66c98fc99','old','8c76318b97a8a4cb50bd4bbde167e143',0);
INSERT INTO credentials VALUES(2,'1ea1bf1c13bc9e261c31f7df99054d2941db1f171c2d18ad71e03ae5ebf8d907','relay','d3f9effaed9b487f91838bb419447fba',0);
CREATE TABLE audit (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    done_at  INTEGER NOT NULL,
    actor    TEXT    NOT NULL,
    identity TEXT,
    action   TEXT    NOT NULL,
    subject  TEXT    NOT NULL,
    detail   TEXT    NOT NULL
) STRICT;
INSERT INTO audit VALUES(1,1798904819321311,'tally',NULL,'create_token','token 1','admin: superuser');
INSERT INTO audit VALUES(2,1798904819322893,'tally',NULL,'create_token','token 2','worker: worker');
INSERT INTO audit VALUES(3,1798904819363611,'admin','{"token":1}','submit','run 1','in site');
INSERT INTO audit VALUES(4,1798904819501679,'worker','{"token":2}','enrol_worker','worker old','ledger 8c76318b97a8a4cb50bd4bbde167e143');
INSERT INTO audit VALUES(5,1798904819606598,'admin','{"token":1}','submit','run 2','in default');
INSERT INTO audit VALUES(6,1798904819728060,'admin','{"token":1}','create_user','user ann','member of site');
INSERT INTO audit VALUES(7,1798904819733667,'admin','{"token":1}','create_token','token 3','dashboard: viewer');
INSERT INTO audit VALUES(8,1798904819738285,'admin','{"token":1}','set_config','setting effort.budget','set, from 0.2 to 0.5');
INSERT INTO audit VALUES(9,1798904819742525,'admin','{"token":1}','set_resource','resource licence','set, from nothing to 2');
INSERT INTO audit VALUES(10,1798904819746896,'admin','{"token":1}','reserve','reservation 1','1 of licence for site until 2099-01-01T00:00:00.000000Z');
INSERT INTO audit VALUES(11,1798904819751645,'admin','{"token":1}','submit','run 3','in default');
INSERT INTO audit VALUES(12,1798904819759118,'admin','{"token":1}','start_task','run 4','site/ci');
INSERT INTO audit VALUES(13,1798904820030427,'admin','{"token":1}','pin','run 2','');
INSERT INTO audit VALUES(14,1798904820169193,'worker','{"token":2}','enrol_worker','worker relay','ledger d3f9effaed9b487f91838bb419447fba');
CREATE TABLE workers (
    id                 INTEGER PRIMARY KEY,
    name               TEXT    NOT NULL,
    info               TEXT    NOT NULL,
    memory_total_bytes INTEGER,
    seen_at            INTEGER NOT NULL,
    standing           TEXT    NOT NULL
) STRICT;
INSERT INTO workers VALUES(1,'old','{"name":"old","ledger":"8c76318b97a8a4cb50bd4bbde167e143","version":"0.1.0","slots":2,"systems":["x86_64-linux","i686-linux","x86_64-v1-linux","x86_64-v2-linux","x86_64-v3-linux"],"features":["benchmark","big-parallel","kvm","nixos-test"],"mandatory_features":[],"runs_commands":true,"nix":"2.8.0","can_fetch":true,"cpu_score":925.0}',8589934592,1798904819508523,'{"admission":"active","note":null,"projects":{},"resources":{},"doubts":[],"last_grant":[1,1],"process":[1,1879409012]}');
INSERT INTO workers VALUES(2,'relay','{"name":"relay","ledger":"d3f9effaed9b487f91838bb419447fba","version":"0.1.0","slots":1,"systems":["x86_64-linux","i686-linux"],"features":["benchmark","big-parallel","kvm","nixos-test"],"mandatory_features":[],"runs_commands":false,"nix":"2.8.0","can_fetch":false,"is_relay":true,"cpu_score":null}',25273532416,1798904823034556,'{"admission":"active","note":null,"projects":{},"resources":{},"doubts":[],"last_grant":[0,0],"process":[1,910791511]}');
CREATE TABLE reservations (
    id          INTEGER PRIMARY KEY,
    ended       INTEGER NOT NULL,
    reservation TEXT    NOT NULL
) STRICT;
INSERT INTO reservations VALUES(1,0,'{"id":1,"project":1,"project_name":"site","worker":null,"resource":["licence",1],"until":"2099-01-01T00:00:00.000000Z","ended":false}');
CREATE TABLE settings (
    name  TEXT NOT NULL PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;
INSERT INTO settings VALUES('effort.budget','0.5');
INSERT INTO settings VALUES('resources.licence','2');
CREATE TABLE runs (
    id          INTEGER PRIMARY KEY,
    project     INTEGER NOT NULL,
    task        TEXT,
    submitter   TEXT    NOT NULL,
    created_at  INTEGER NOT NULL,
    options     TEXT    NOT NULL,
    triggered   INTEGER NOT NULL DEFAULT 0,
    hidden      INTEGER NOT NULL,
    state       TEXT    NOT NULL,
    prioritized INTEGER NOT NULL,
    expecting   INTEGER NOT NULL,
    retried     INTEGER NOT NULL,
    terms       TEXT    NOT NULL,
    ended_at    INTEGER,
    counts      TEXT    NOT NULL
, request_key TEXT, request_hash TEXT, revision TEXT, line TEXT, origin TEXT NOT NULL DEFAULT '{}', recipe TEXT, unchanged INTEGER NOT NULL DEFAULT 0, pinned INTEGER NOT NULL DEFAULT 0, forge TEXT, repository TEXT, unreported INTEGER NOT NULL DEFAULT 0, reported TEXT) STRICT;
INSERT INTO runs VALUES(1,1,'nightly','admin',1798904819363553,'{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}',0,0,'failed',0,0,0,'{"sponsor":{"token":1},"by_superuser":true}',1798904819523739,'{"blocked":0,"queued":0,"running":0,"succeeded":1,"failed":1,"skipped":1,"cancelled":0}','8b216d90683f7a2ecd5433b93e4bc67f1790ed7ba071911e6f3864f854fdd8c6','ea5c7ec3ae60eebab0bc1fed870d8cd05a47dbc2e94dff6d65908fc965e9b811',NULL,NULL,'{}',NULL,0,0,NULL,NULL,0,NULL);
INSERT INTO runs VALUES(2,2,NULL,'admin',1798904819606524,'{"build_request":true,"attached":true,"fail_fast":true,"timeout":null,"max_silence":null}',0,0,'succeeded',0,0,0,'{"sponsor":{"token":1},"by_superuser":true}',1798904819670055,'{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}','1af6a824607ffb634384ffee71e8f4ff1cefdf3195fceb9f4e14669422eb0d0c','0f032c1abdb7765bb483c1c07bc22bac21dbe88511a4ffd0f8eed7a9030fed7e',NULL,NULL,'{}',NULL,0,1,NULL,NULL,0,NULL);
INSERT INTO runs VALUES(3,2,NULL,'admin',1798904819751595,'{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}',0,0,'running',0,0,0,'{"sponsor":{"token":1},"by_superuser":true}',NULL,'{"blocked":1,"queued":1,"running":1,"succeeded":0,"failed":0,"skipped":0,"cancelled":0}','e4a0cf1d4a340853af9d15a41f566c38c9c7ac7d7df86147d657fed67008ac7f','e0dad5341b03706626b5b65f1e21cb242e5f1170e79c95d5125c1c2c778b15ba',NULL,NULL,'{}',NULL,0,0,NULL,NULL,0,NULL);
INSERT INTO runs VALUES(4,1,'ci','admin',1798904819759097,'{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}',1,0,'succeeded',0,0,0,'{"sponsor":{"token":1}}',1798904820025289,'{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}','f1c687616717c01f10a4c57c321bbb70c0212c744faccc86d47b8915f7e7f2b4','1e304e690ff8daa8342202b14059b56c45943d0178aa6cc65013c6942ab7cb7f',NULL,'','{"on_default":true}','360f50510c63fa6d04bded993f30540dc87fb7bc27b9077b6ef3e5dff32c5edd',0,0,NULL,NULL,0,NULL);
CREATE TABLE jobs (
    id          INTEGER PRIMARY KEY,
    run         INTEGER NOT NULL,
    project     INTEGER NOT NULL,
    name        TEXT    NOT NULL,
    kind        TEXT    NOT NULL,
    derivation  TEXT,
    system      TEXT,
    state       TEXT    NOT NULL,
    prioritized INTEGER NOT NULL,
    ready_at    INTEGER,
    ended_at    INTEGER,
    attempts    INTEGER NOT NULL,
    worker      INTEGER,
    released_by INTEGER,
    progress    TEXT    NOT NULL,
    needs       TEXT    NOT NULL,
    definition  TEXT    NOT NULL
) STRICT;
INSERT INTO jobs VALUES(1,1,1,'make','build',NULL,NULL,'succeeded',0,1798904819363553,1798904819519195,1,1,NULL,'{"outputs":[{"path":"out","digest":"9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004","bytes":5}]}','[]','{"name":"make","package":"make","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","echo made > out; echo said"],"outputs":["out"]}}}');
INSERT INTO jobs VALUES(2,1,1,'fail','build',NULL,NULL,'failed',0,1798904819519195,1798904819523739,1,1,1,'{"failures":1,"failed_on":[1],"message":"exited with status 2","released_by":1}','[1]','{"name":"fail","package":"fail","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","exit 2"]}}}');
INSERT INTO jobs VALUES(3,1,1,'skip','build',NULL,NULL,'skipped',0,NULL,1798904819523739,0,NULL,NULL,'{"message":"it depends on fail (job 2), which failed"}','[2]','{"name":"skip","package":"skip","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO jobs VALUES(4,2,2,'place','build','dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv','x86_64-linux','succeeded',0,1798904819606524,1798904819647914,1,1,NULL,'{"produced":{"outputs":{"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place":128}},"indirect":true}','[]','{"name":"place","package":"place","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","outputs":{"out":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"},"max_silence":7200.0}}}');
INSERT INTO jobs VALUES(5,2,2,'hello','build','vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv','x86_64-linux','succeeded',0,1798904819647914,1798904819670055,1,1,4,'{"produced":{"outputs":{"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello":136}},"released_by":4}','[4]','{"name":"hello","package":"hello","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv","outputs":{"out":"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello"},"inputs":["/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"],"max_silence":7200.0}}}');
INSERT INTO jobs VALUES(6,3,2,'running','build',NULL,NULL,'running',0,1798904819751595,NULL,1,1,NULL,'{}','[]','{"name":"running","package":"running","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","sleep 100"]}}}');
INSERT INTO jobs VALUES(7,3,2,'blocked','build',NULL,NULL,'blocked',0,NULL,NULL,0,NULL,NULL,'{}','[6]','{"name":"blocked","package":"blocked","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO jobs VALUES(8,3,2,'queued','build',NULL,NULL,'queued',0,1798904819751595,NULL,0,NULL,NULL,'{}','[]','{"name":"queued","package":"queued","requirements":{"ability":"commands","features":["gpu"],"cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO jobs VALUES(9,4,1,'evaluate','evaluation',NULL,NULL,'succeeded',0,1798904819759097,1798904819978169,1,1,NULL,'{"produced":{"source":{"locked":"path:/nix/store/sk5qj5hv0mxwf7g2kjc91nmjm1271f6g-source?narHash=sha256-eQPVbDlva4eKrDVxuyv9TnIQSYXqXPH%2Fua5%2FGG4c45o%3D","paths":["/nix/store/pjs80p4xc6nzzl2hwphl3q28dlbmavhj-source","/nix/store/sk5qj5hv0mxwf7g2kjc91nmjm1271f6g-source"]}}}','[]','{"name":"evaluate","package":"ci","requirements":{"ability":"fetches","cores":1},"memory_bytes":0,"timeout":3600.0,"retries":0,"work":{"evaluation":{"fetch":{"flake":"path:/srv/flakes/site","allowed_paths":["/srv/flakes"]},"patterns":["checks.*"],"attribute_timeout":600.0,"evaluator_bytes":4294967296}}}');
INSERT INTO jobs VALUES(10,4,1,'page','build','hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv','x86_64-linux','succeeded',0,1798904819975815,1798904820025289,1,1,NULL,'{"produced":{"outputs":{"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page":120}},"target_limits":[[4,{"timeout":600.0}]]}','[]','{"name":"page","package":"page","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":600.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv","outputs":{"out":"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page"},"inputs":["/nix/store/yncabnvb092mqyi3qaad9ailb3k3549a-font"],"max_silence":7200.0}}}');
CREATE TABLE shared_jobs (
    run     INTEGER NOT NULL,
    job     INTEGER NOT NULL,
    project INTEGER NOT NULL,
    PRIMARY KEY (run, job)
) STRICT, WITHOUT ROWID;
CREATE TABLE attempts (
    id         INTEGER PRIMARY KEY,
    job        INTEGER NOT NULL,
    number     INTEGER NOT NULL,
    worker     INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    peak_bytes INTEGER NOT NULL,
    ended_at   INTEGER,
    outcome    TEXT,
    context    TEXT    NOT NULL,
    ending     TEXT
) STRICT;
INSERT INTO attempts VALUES(1,1,1,1,1798904819508523,0,1798904819519195,'succeeded','{"project":1,"kind":"build","history":"1/make","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.14497,"missing_bytes":0,"missing_paths":0,"cpu_score":925.0}','{"at":"2027-01-02T15:46:59.519195Z","outcome":"succeeded","exit_code":0,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000056305,"secs":0.000381958},"build_secs":0.001544789,"cpu_secs":0.00106244,"peak_bytes":10653696,"disk":{"bytes":5,"paths":1,"offset_secs":0.007119691,"secs":0.00023016}},"output_bytes":5,"outputs":1,"neighbours":0.0}');
INSERT INTO attempts VALUES(2,2,1,1,1798904819519195,0,1798904819523739,'failed','{"project":1,"kind":"build","history":"1/fail","cores":1,"predicted_bytes":10653696,"predicted_secs":0.001544789,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":925.0}','{"at":"2027-01-02T15:46:59.523739Z","outcome":"failed","message":"exited with status 2","exit_code":2,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000044191,"secs":0.000921153},"build_secs":0.001215095,"cpu_secs":0.0009442880000000002,"peak_bytes":10653696},"output_bytes":0,"outputs":0,"neighbours":2.220446049250313e-16}');
INSERT INTO attempts VALUES(3,4,1,1,1798904819606524,0,1798904819647914,'succeeded','{"project":2,"kind":"build","history":"nix/place\tx86_64-linux","cores":1,"predicted_bytes":10653696,"predicted_secs":0.001544789,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":925.0,"limits":{"timeout":36000.0,"max_silence":7200.0}}','{"at":"2027-01-02T15:46:59.647914Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000087186,"secs":0.01878102},"build_secs":0.008109957,"cpu_secs":0.007126990999999999,"peak_bytes":4567040,"build_cores":2},"output_bytes":128,"outputs":1,"neighbours":0.0}');
INSERT INTO attempts VALUES(4,5,1,1,1798904819647914,0,1798904819670055,'succeeded','{"project":2,"kind":"build","history":"nix/hello\tx86_64-linux","cores":1,"predicted_bytes":8624811,"predicted_secs":0.004827372999999999,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":925.0,"limits":{"timeout":36000.0,"max_silence":7200.0}}','{"at":"2027-01-02T15:46:59.670055Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000038177,"secs":0.005449659},"build_secs":0.007876011,"cpu_secs":0.007337347000000001,"peak_bytes":4820992,"build_cores":2},"output_bytes":136,"outputs":1,"neighbours":2.220446049250313e-16}');
INSERT INTO attempts VALUES(5,6,1,1,1798904819751595,516096,NULL,NULL,'{"project":2,"kind":"build","history":"2/running","cores":1,"predicted_bytes":7673856,"predicted_secs":0.007876011,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":925.0}',NULL);
INSERT INTO attempts VALUES(6,9,1,1,1798904819759097,26619904,1798904819978169,'succeeded','{"project":1,"kind":"evaluation","history":"1/ci","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.0,"missing_bytes":null,"missing_paths":null,"cpu_score":925.0,"limits":{"timeout":3600.0}}','{"at":"2027-01-02T15:46:59.978169Z","outcome":"succeeded","measured":{"fetch_secs":0.078329914,"build_secs":0.094306529,"cpu_secs":0.134607002,"peak_bytes":38260736,"upload":{"bytes":2848,"paths":2,"offset_secs":0.095759956,"secs":0.002026924}},"output_bytes":0,"outputs":0,"neighbours":0.0}');
INSERT INTO attempts VALUES(7,10,1,1,1798904819999233,0,1798904820025289,'succeeded','{"project":1,"kind":"build","history":"nix/page\tx86_64-linux","cores":1,"predicted_bytes":7673856,"predicted_secs":0.18819185144,"is_guess":true,"waited_secs":0.023418,"missing_bytes":120,"missing_paths":1,"cpu_score":925.0,"limits":{"timeout":600.0,"max_silence":7200.0}}','{"at":"2027-01-02T15:47:00.025289Z","outcome":"succeeded","measured":{"prefetch":{"bytes":120,"paths":1,"offset_secs":0.000060145,"secs":0.009305333},"build_secs":0.008061375,"cpu_secs":0.007127553000000002,"peak_bytes":4603904,"build_cores":1},"output_bytes":120,"outputs":1,"neighbours":0.9999999999999998}');
CREATE TABLE decisions (
    first_attempt INTEGER PRIMARY KEY,
    last_attempt  INTEGER NOT NULL,
    made_at       INTEGER NOT NULL,
    pack          BLOB    NOT NULL
) STRICT;
INSERT INTO decisions VALUES(1,1,1798904819508523,X'28b52ffd609002550f00b6605e23206d9d032820f6c5fe39bc49fb886deadfa0f848d4902581466caa175b4b0d1030048b540053005300083b3985675b27d74c702bcf1b15e2336649120822a0c84bdab0cfbe511d1ab02d5690373eff684e82d4d91f093e1f378ad071760685c22c1026d13029b024932828484082040c2888f27ceb59926f6ada6ebd15cb9236f24d6d7486e413cf2e87f3f683e144bad499f348ae62bc21cf5153862469e3ecb2f2dc51296ecbb7f27b763de85a63d59a303983b80d7e1a1516a0d65bb01171dbe9c246d87811181eb4d3853364a52a0be711e1b453bf6d712924c1284ddea9a876b655ec3cd47a1bced376eb1248a8ea4c51e4b9a1c4cea3507a0ef8382b3dee2cc9b395dff6b4f9392bdf10624a1f9f21cedbe771d09943439eaa1c8efb5e15cf0200d7e570fd2135f4e0def3116bb7e3e7bb2d048c0f1a35a5cebe914edd58c9592c0d93589ae439851ad44a210fcf31bbe96ca059962481e4b653c7d9f3cf73d1e36e35e4990121ceae9df4edc686d2308ba269164c2b202002228092580f0409c5bf65164c839212c17c6f4eb36650957d87937558e67e9ee2ca57c92923624ac61a0582c004af915936d59891dc66df3614b846712f4be6f5152a2878b1b22072822c37139ae38a9cc10b735f208bf895c3492dcaa41b45488ee966906d6350999102');
INSERT INTO decisions VALUES(2,2,1798904819519195,X'28b52ffd602203e51000f6a16224306b9d0328a0fa72f3dbffdefde537f5b6a3bb9e996618421ad9f57fdd070a1ac260090157005a0057009bc05265c0d34370b8777a3d056ee927cb85e619a335446b4c422f6dc73e3bcb756c003b59c5c9f2fa877b52a4ceee48f17ac9918c8eb32b302d690983688c2a166512040509489080858228d7f79e29faa626eede5b018fbe298ece144d91601448a28e3cbb183eb91f8d265aa6ce9a05fd8cdc3624699fb3cb915ed568b9d459632c96854990e978ded2f3d905e3eb9555efc1f408243f13ae4448805cf3003f48eeb7092ca39b6c3063c1198240fa05906b7e1ab8eed6d5c07d0ed44b35c037e79b166d591204a2fdd6d1c0e5e94c9150d59992d0cf8ed26c9c8d127444a761c97967897e5a7a76707bc267e93b42935a38cf9006b2e33ce88c61414f55cd940c6125cf784a1b00d7c570fd2135d4f0e0f5d1dc7ef3fa76ec1065c3466ea9b34b6f9f87a56669ca02d19404be85dcd9d9f50e7c91f36e2de867233a9c5d3c2d64968fd29825d11a8361340f19a786ec24530882519abea92877c6956c7d3820200222808edc1db7111292ffa5591829c0cb230a525cbf4d15d92044a0dac045d058a029baea2a8dca889092b1465809ecd2d5978ba98e9983b73db12fc6258830c09981161ccc68a3d9883b38f605e289e1325766f80a5ca3b8a74ee67d12aaabbcd8b2d01b138e5ca13854f0bd539f22dcf80a8e001573b42017f12b87132d4a488f44480fbe6ec4a0b82e05');
INSERT INTO decisions VALUES(3,3,1798904819606524,X'28b52ffd604b03b51100e6e36724206dac0341a50ec8485b626398873c21e9ab841d411a182d74b057d8d20c5a42080823445d005e005c004cc11a6ec2a29d2365c0124478b857825d051e69af4c37aa5f0cc751380eb3b4c7edd95f67ba8f4df0a3d4ac4cdf0e7930cee9eb4f9c6fa7eca0f3f1758545611ad6281ca6354b63120485251296085098f2f6deaf457b4f1277ef23015252f48b6b5ca8bd27767c354eb3601a96b4877e550cafdc9086732c4f5f6ea1bd3ade36625ce8ab7a22a41a4d77fa721801cbc224ac3eae8fb4f3572527eca554ef8104092843552e4548885ef30043506eb8094ce7ab6cc0585267c1578ce2b43b6a7a5f4cd16e8f5e33e4e4be472a27173e51efd42061ad5062188b12c014ac35dc8793cbd257934cd497b268af3d6375cfce281ff3711c1ff895b4d7483b3fb95d258cb4f78ceab4b27e3127f97960f4c5b0d03e51ae520e0055c5503d8292302696c6358c88b74bdc1552bfde915a889fb7f76387491bd6f176fa3abf8d13c4d12d9a449170a3f7d595a907a66ebdfd91d0f1b5b43ff09185f6da980e5f154b2b9929a438ccb2701c06c370103aa596fc284f4c113b202002421c247707d55118191003941e00092316fbbafe8c35b6958440b5014b08a03ce1f3c031d8313c96653125831a6123f04b575f2ea634a68ebd2daa7d322e5184017e065be6808618cd46ec01a52f184f4c9b8fb286afe21a8dfb6b324f34a1bac68b99859e9e70708592a102efb5b253101a77ed085091570b72d18337b409546d983dc0a227b491c47cdd24a18a2705');
INSERT INTO decisions VALUES(4,4,1798904819647914,X'28b52ffd606f03dd1100e6236824206d9d03e131c364e3e7e2822babda164b63e299828d109099f4d77faaffa5020c08b2445d005f005c00892269b7080b3d3fab80297710712fe57a063ca29f2c779a67cdf3289ea761f46f3bf6d9592e64130c492b4e96d74740eec5eaecd18bd74b7ec808397b02a33c0d86a1781a6530da28074b92509244634996eb7bcf187d571477ef2301105af28ce75b49df153fce14c5611686a3913cbb163eb9231cedb15c9d3505fd7c40eb786fa5b32b7ace72b4dceaec591a8bc6e230c984783ea2e7b30b46d72bad5e03ca0d4896265c79803041cd02fc20b9dd22b08cd0e48224516624380bcdf2e89b5541676cc9d64f50b3d4e0428f5c0dae8ba6de8a01ba391db558160e9328126db7900697a93386525967cb423f3bbed9a28d0f4262d4f845ee4cd1cf889e21b83da18be83b4eb35a38cf9206398adc74b6a0a0afac36250700d7b5701dc282ee251846633810d753dc33629ebd9fb51247d737c40d5132ec03daeaecf13d9e247e4d711205ba9da0b39e6c39b06cecfa08bac759a38fdc230afae9880d6717530b99a5b43c0db3781ea7715a848c544386245789223d202002431c9bbb03d55118332007283c6094463fe4bafe0c3fb6b58440b5014d08a03ce1ebc07990318426cb424a0635e246609caefe5c4c7d4c2f7bdb58fb8a4c028b0c14c8c08d0f7ca2d16cc41fc0fe82f6c45067c0cd417ef86aae11b94727f3661d2a6bbcd85978fa842c57701b6a52df972fc44942b8d175ce8085bc2f90891ebca19b4075c3dc031c7a7a1b49ccf79b245421a4');
INSERT INTO decisions VALUES(5,5,1798904819751595,X'28b52ffd601e03ad1000e6216223306d9c033594b558689211bed697dd450f6b6edb0918153de23bd0ff88c3060e861ae05800590056009bc06f32e0c82134ee8d5c4f8153eb93e542f3aa344da26916c5fadb8e7d3dcb85d80066728a93e5d723987b51babebdf875c90f1921ae57589a255918896659cc622d09828204244800434194aff75e97f59622eede5301fbacb7c48f2bb334140c86b19abc560c9fdc110ee7b12c5d9d85f5f960eb786f9f6bd59e9b1c2d57ba2609c2301a0c64329ea7d6f95ac1e87ae5d47b103902c9cf842b111220d63cc00f92db6d02cbc8261bcc5870451248bbacf971e0b2539503d735a8576a806e4e172dca426114480259ed16c281cbd19549a4e9aa28d667c7379db6f14188d81c7ecd5d93f549ad3383db133a6abd2334a585f38a38905b73d09561615d9a9c2919c2495e79be0055c550bddfb40fb7af376387281bf6c156babe013a0827b958280f3f47c1240a740bb1ebf5eb0dbac795596feed4c2fa7444876bc5d14266f928cdb250344d6369381132460d99499690c4a234ebce24b12b4fb2d7a13620200222808edc1daebe1b565c7fe03d305d48edf56758b1ed4104aa0d58048d16680c8dcab29092b1c65709ecd2d5968ba98e9983b73db14fc6248a30c099c1161cd068a3d9883b40f605e389f1324266f80a5ca3b89f4ee679122aabbcd8b2d01b138e5ca13854f0bd539f22dcf80a8e001573b42017f12b87132d4a488f44480fbe6ec4a0b82e05');
INSERT INTO decisions VALUES(6,6,1798904819759097,X'28b52ffd608a0355120076e36524306d9c033594b55858ae3536ab21bd4903d5acf33ea60348e3db83dd871e307030d400075b005a005d00930f263468b70a1c4d072cb984877b25d773e0947eb25c687eb104638b421f6dc3fe3acb85d8006e728293e5f511cd45307efd89e0f5921f12427c7d816958a3308946d145401524216101080b6012965cdffbb5e83b4adcbda7028b398f9fc7415f0c067d9c9c29f9bd497ef18cd6a1efc88f2fa69fdc110de7915f1523da07fe72a0d6ec38837e3eda36a2681d5f15a59f2d37cec6f3949ebfaa075daf9c7a11245720d931dfca0405a83513f083e476abc012b68dde9962fbe249b6de79db4e558bb250300bf3588e08c21666c1b0277253c379eb1ea837b244c373733a49a0691649bb8570deb2f4c5309660daf0dc82c4e92b51e867c3683acfc2e841c0e70bd14f4acfed6dcfe7287d4368c67df3010055c5a81e73dbcdebbbb10394f1ebae5dcf0dfb681bbfce0e8e1c64c190e7166a5f93d727fdf3dce3abd13fae011dbe2a96f67d312a266164f9d5cd3d2ce32906fd64968ea45104144db350164e8484124b4a3f6e92234b284946202002421c9b330fc0cc0009dd8f34c3eb0c8803941d600f230e745d7f8660b62d8640b581a4107830c18a64f0ccb170b6fd24b8b45d3e9cb12a32f040fb5ed4a23f1810a364a8110102ce748d2503932fcc2140debb36f6682039ce54d0a0a025c08b926837974208ffcc25b1111b613b76b7982eebea5ecc8eb179c04a4e0948d56ad7c34ba840e330c486bea7c8bc8e80cc5367025858fb029988df398cdaa24c7a4884e3ccee05d92604b47529');
INSERT INTO decisions VALUES(7,7,1798904819999233,X'28b52ffd605d04c5150056eb7b24306bac0341593d24a75c83324554415420c1d93a7f261f923403fe6141134a4143182c217000730071008bc05446950bbe58825549f0c5b025d11a2ec257d29e84738cf2ce5355c0143c90b897825d030e79af4cb751bf9c96241a6b94f7695bf6d799ee63111cd14a56a67f7f88e024e7d7a549fe9db283cac7d713142571ce251cf39ae531ed206188c6104ec292bff77e39ef3d29eede4302931d5f0df3284ee33c897e45165eb91f14906379428ddeb95ea702929629c48ca5b2eb15deab235ac534ede22bd2d8b2348635d71e264db0527c357ae79783e0e75d5a39c587949aeefc5a96c63ccdb5e76909f65e23ae87bcf357244ad84bab5e030a0e505ed4b8f400a111350b7003e586019123ca932598c4bd43d58cbeb8a2fd1e1d127109d3306571d336f0d29c4b94c76109f6a2e6456bac711e282e941811d60a29a6694d5b9286fb80e232f5e530226cdaacbe12e5bdb69c6a7baf90778ee2768d10f2deb251e7c6fac5a0c892041b5f0b0aefb3822ae5182bfac575dac57b070091c842e40e5584136269a0e671f83bc55d1fead761f47747dd6e58ffde113348ca5847b4f3ebccd8a9346dc113d41ed622dc46f4d592f6f5b44549246eb88fafbf4b113abe587b97a042327c4598daf8b51061544ea61d4189e93c44e1bd32d345e2984571ee611ee8814a8a29a60350a8619531cc1846866666614125ad01200223706cec3c11203c899582a826a9b41d402489d44e208d3e24aac88be397fc19b3e20a18003c3a6932d3f3454289c825a1250cd33ad97f38e1b182c555879384cdc2ca73d7595a6702fd03c3a08daea9e9b20945244c408783b3066344734741d1535de04475a21b42096e1981832df0c8ed49bf8e604abea0303a68c331ab7e44b7568c36f6546fc5d54a37610b419cb39096840ff3c48f59e017c99a7685d4622910ed2c907cf23aa5dc1699fdaa4096754a15');
CREATE TABLE rollups (
    per               TEXT    NOT NULL,
    step_secs         INTEGER NOT NULL,
    start             INTEGER NOT NULL,
    project           INTEGER NOT NULL,
    worker            INTEGER NOT NULL,
    task              TEXT    NOT NULL,
    started           INTEGER NOT NULL,
    wait_secs         REAL    NOT NULL,
    longest_wait_secs REAL    NOT NULL,
    failed_jobs       INTEGER NOT NULL,
    slot_secs         REAL    NOT NULL,
    cpu_secs          REAL    NOT NULL,
    memory_byte_secs  REAL    NOT NULL,
    succeeded         INTEGER NOT NULL,
    failed            INTEGER NOT NULL,
    timed_out         INTEGER NOT NULL,
    out_of_memory     INTEGER NOT NULL,
    lost              INTEGER NOT NULL,
    stalled           INTEGER NOT NULL,
    worker_fault      INTEGER NOT NULL,
    cancelled         INTEGER NOT NULL,
    deferred          INTEGER NOT NULL,
    PRIMARY KEY (per, step_secs, start, project, worker, task)
) STRICT, WITHOUT ROWID;
INSERT INTO rollups VALUES('project',60,1798904760000000,1,0,'',4,0.16838799999999998213,0.14496999999999998776,1,0.23428799999999999625,0.13661373000000001654,8543962.5953279994428,2,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',60,1798904760000000,2,0,'',3,0.0,0.0,0,0.063531000000000004135,0.014464338000000000195,295771.36947199999122,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',60,1798904820000000,1,0,'',0,0.0,0.0,0,0.0260559999999999993,0.0071275530000000017483,119959.32262399999308,1,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',900,1798904700000000,1,0,'',4,0.16838799999999998213,0.14496999999999998776,1,0.26034400000000001984,0.14374128300000002522,8663921.9179519992323,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',900,1798904700000000,2,0,'',3,0.0,0.0,0,0.063531000000000004135,0.014464338000000000195,295771.36947199999122,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',7200,1798898400000000,1,0,'',4,0.16838799999999998213,0.14496999999999998776,1,0.26034400000000001984,0.14374128300000002522,8663921.9179519992323,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',7200,1798898400000000,2,0,'',3,0.0,0.0,0,0.063531000000000004135,0.014464338000000000195,295771.36947199999122,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',86400,1798848000000000,1,0,'',4,0.16838799999999998213,0.14496999999999998776,1,0.26034400000000001984,0.14374128300000002522,8663921.9179519992323,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',86400,1798848000000000,2,0,'',3,0.0,0.0,0,0.063531000000000004135,0.014464338000000000195,295771.36947199999122,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('task',86400,1798848000000000,1,0,'ci',0,0.0,0.0,0,0.24512799999999998479,0.14173455500000001205,8501815.2796160001306,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('task',86400,1798848000000000,1,0,'nightly',0,0.0,0.0,1,0.015216000000000000358,0.0020067280000000001574,162106.63833600000361,1,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('worker',86400,1798848000000000,1,1,'',0,0.0,0.0,1,0.26034400000000001984,0.14374128300000002522,8663921.9179519992323,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('worker',86400,1798848000000000,2,1,'',0,0.0,0.0,0,0.063531000000000004135,0.014464338000000000195,295771.36947199999122,2,0,0,0,0,0,0,0,0);
CREATE TABLE targets (
    id         INTEGER PRIMARY KEY,
    run        INTEGER NOT NULL,
    attribute  TEXT    NOT NULL,
    derivation TEXT    NOT NULL,
    outputs    TEXT    NOT NULL,
    job        INTEGER, left_out TEXT,
    UNIQUE (run, attribute)
) STRICT;
INSERT INTO targets VALUES(1,2,'hello','"/nix/store/vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv"','{"out":"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello"}',5,NULL);
INSERT INTO targets VALUES(2,4,'checks.mac','null','{}',NULL,'it is for aarch64-darwin, and the task is for i686-linux, x86_64-linux, x86_64-v1-linux, x86_64-v2-linux, x86_64-v3-linux');
INSERT INTO targets VALUES(3,4,'checks.page','"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv"','{"out":"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page"}',10,NULL);
CREATE TABLE notices (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    run      INTEGER NOT NULL,
    channel  TEXT    NOT NULL,
    failures INTEGER NOT NULL,
    due_at   INTEGER NOT NULL
) STRICT;
CREATE TABLE paths (
    hash       TEXT    NOT NULL PRIMARY KEY,
    info       TEXT    NOT NULL,
    file_hash  TEXT    NOT NULL,
    file_bytes INTEGER NOT NULL,
    summary    TEXT,
    file       BLOB
, origin TEXT, wanted INTEGER NOT NULL DEFAULT 0) STRICT;
INSERT INTO paths VALUES('dpny69k6r69hyg02v9qy9nqp1v334il6','{"path":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","nar_hash":"6305c317be5c666467147aa3e3692b6ed0e4230fa891b65af08c6457bb60fe98","nar_bytes":376,"ca":"text:sha256:1mwj68yfd3xmvjkyzi00yppn3l7alv71q8cjxagikg6sdwb2vxlg"}','25c06dd1fcfd7c5f2a6b92914e731ca5a19b68f00dcf9186f7a11c8787a5ae04',231,'{"path":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","outputs":{"out":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"},"system":"x86_64-linux","package":"place","allows_substitutes":true,"hash_modulo":"8ff62d166fdabc199fea92211ccea6ead061eff500c4efa7dcb58fe63c3292d7"}',X'28b52ffd607800ed0600720e2e22306b9d0300839203fb267a74d1b55e57438119dc8e0d37edf805869830907a455353b66d9b9929d8a395d39cbe9429bb7ea306bf94c565408f5a7c39aab8a42402240189626340f69188f4b8bdde6d7247ff4c0a7c0be5fa8a820f4a12cc028350dd5105fbf5d7af6bd023890c9aa7b5a5692cd33197c6319f63e69260380e1e0515e235ca46494e4af5a072bda4a42f676dc38bab7098245c0925e7836383a8c6460bd8f63ea6748097016c23926d788f8b2da91ef4400d00129b8d9475fe2c3b180ed805acec30fa8d44c8070c040602038381811106d006',NULL,0);
INSERT INTO paths VALUES('vyscgp9px0fp2xmv2jk5a5kxjlga0342','{"path":"/nix/store/vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv","nar_hash":"d39fd2c1d43a84e14948af211be6056133e6d8cc7b3ab9e517be03b5016b4e86","nar_bytes":504,"references":["/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv"],"ca":"text:sha256:1lknzjx765yb9j6pz8anlpf5ik2aif14f5sv36va89p7jipim50f"}','5e5196f9eeb406ecac0931ec63cebd0767b23d9cbfa66378625962a099ad6827',321,'{"path":"/nix/store/vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv","outputs":{"out":"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello"},"inputs":{"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv":["out"]},"system":"x86_64-linux","package":"hello","allows_substitutes":true,"hash_modulo":"d49f9921466693705f3fe110f1eb99f26111d2fcd790840a21d5c38aa997a0f7"}',X'28b52ffd60f800bd090016d441263067641e40933b6987005155f6cd28683760517b9ce148296915024c89ab0e880c0ca4093352370038003800d23131855dc756efe1ef5846b973dcd42a9e010e5cd89dd8a5641f348e368b266e83eeee5965ac0bda35417727c6d42a95381a5bbd8d108dad8ba26849655d982da819902853d8e0a6006cf2ad20e7fcf3dcdffd9db27652e370c006ac8c40698a8c25978c207042a119c328c196e615b22515165894ae504c14265050d64e010545e5f477390d77dee975dc9a38fc7dcb6eb5c6d20c68109bffe3fcf31ee75dc350c294d15646ddddddfdfa3dcfa7895df972f7ef9fbfcf295e77fff0846ccd12ee9c2f14008a3719208d91811193a5cc402957d964668124251100d36b10b275fe287b30dbb09fc3fc1eae068ce77e182cc0aed204c12311f201038181c0c06060608401b401',NULL,0);
INSERT INTO paths VALUES('9i1x0p3jd45y6ciyj95yjy5g95aah92m','{"path":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place","nar_hash":"aa68c5d1cacffbfd27703c9b2dd87008393640946c7b31d0b706ad2a03e4ec3e","nar_bytes":128,"deriver":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv"}','aee65b3ae4dc4645062fefec01f758ef03fc8cdbddc140cddb5283c9d394ee01',86,NULL,X'28b52ffd20806d0200a204101870653306225a166d06865f6cfeffffb52c5dbfd21f60760aff7fb2ba70149723db4e44fb72dfc31e566c242675e13fa1c01e8cac7e65e5e41a535c00f73602091400031821843016da',NULL,0);
INSERT INTO paths VALUES('jyhlr1g9ryh3br80y4cq5amj90yqwr77','{"path":"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello","nar_hash":"ad9d48bc15c2f5a3aa03c32a8790d7afdf8386b775c2b5978cc22254b07d3795","nar_bytes":136,"deriver":"/nix/store/vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv"}','13edc6f8f0461ea10acb91ea09a78e232389d7d7aad5bf56ee01da52007a6154',103,NULL,X'28b52ffd2088f502003205121a70c71a03013a24912e13a8b170f4c7550507b1efb41d2e3fb329ff3f33f234ad936ccf8bba4e742e012b8385b930aa8f3539422075e33f0587bd7899f81b9485c694266468f0240800c7601818080c040602038381811106d006',NULL,0);
INSERT INTO paths VALUES('pjs80p4xc6nzzl2hwphl3q28dlbmavhj','{"path":"/nix/store/pjs80p4xc6nzzl2hwphl3q28dlbmavhj-source","nar_hash":"7b59d52390053a15e85d723e779e3f20ae153e2da8210e59fec9cbba94b5c0e8","nar_bytes":648,"ca":"fixed:r:sha256:1s60nnabmjy9zrchw8d85lz1bbi07yg7fgkjbpl1afh5j0ixanbv"}','d4fdc56765aebe1f49c446f7bf9078e1ba863a167c08e458221f31fb424db4ad',367,NULL,X'28b52ffd6088012d0b00b6d64424306d9c03c5a3acc54223a1683254f95d786a606060373952adeee1ac54d060f6e5eeb1033e003a00370011d4d1bbe488cddbfc188182fa448f8503cce38048e3c542f4699c72f32a0155015fb3858d51054a29b55045ab0095a00094520cc94e3487414d228dd54191e337581989b83d49034382e110c92f77dbb1227e7583eb70bb94707ead75a2c165de58f8dc1b0d35c8e21beb94bf7c21eadefbbc21f1e5b1036c1d76e9dcbea64bcf8e1ec21fde34b8f1cf619bcfe6d7e4f2e6d77c2928caa7af8827db240ff1e5f101f52b9da8707328f9e57099a705000ad3d7b4b0c0f8f28edebad60bed7597ae289f9a5f2321bc95e5731f0aed43a1357d25370aa84cd2c0701854959e1bc1ce2753c7d42d2224210033010077c0f11051abb68d208530ecc1ed10251782842a63feb59662b19173dc08b0216368da0e119c044e829389790100b09418902fc80e1cb304006e8a010606038181c0c06060608401b401',NULL,0);
INSERT INTO paths VALUES('sk5qj5hv0mxwf7g2kjc91nmjm1271f6g','{"path":"/nix/store/sk5qj5hv0mxwf7g2kjc91nmjm1271f6g-source","nar_hash":"7903d56c396f6b878aac3571bb2bfd4e72104985ea5cf1ffb9ae7f186e1ce39a","nar_bytes":2200,"ca":"fixed:r:sha256:16p33ip1hzxfp7zz2p7ahm4i0wjfzlmvnw9mmj58fsvg75nda0vr"}','e6b59a9c3b52d31125015936f3d978fa39841602636b04911293d99cec6ef64c',966,NULL,X'28b52ffd609807e51d0006339c3c50699b0e303333333333333333c94d29a9d94422effbb27fff2c7d12faf63a106d67c594a3962a6ab086cec0358bbda852f611b661b6400e0b00d00e8d009d007d00b425e720e724e730c935337598e4ea523cdd0607c2e171b24b5e33d3f73ccfe48ae15919482dd1fbcac880824b255c547080615abd3a63cb78511cd7c4f928c8327a6fca194c745cd2f8f4da57a62f3ed6b8f6dc9e5c09d02894976529008ae78326ceb717282b0c9c3db741b40de5ae2c8d5413d05a6b9bd9747b688ee6d05a7b4cec46b42a144e68e26c0302876f68f5bf9685473c68780800e1f0646e2bf4e21a4512b594bb3ac9497a3908ca3229af29b995142823dc80f372508649aef69599d141999b2c17191e1532178459a30b110a1386c40918150f265145843230c9c8e00ceb828182c804633e76e2400402adea246755d880c2e92067113950117940281e140820141027b96db800b27824a8a0b0486081e021396a6315298ed0154a87498eab191db457af729b3205fe73ad9e085cca6b9ef2ab68359cd017ff77b047d1b99af14de76a4efe5f5a8ae7258dff77a6dfe9958e24392f032d87afd0faca5855f193638d1b4b5f3bbed742b93a35e1a119a1055e2a2c4fc98b339c2e05597e66e0d7029a28e1114e84f336145c2ae1bf567fc62fadbbb48f615a1daa4b89b452977aadb5d65a7b1c3247f2fccef39e27bb64ab84d5278aa7e39bbd38ee78dd4b420cda0d9b9962126f7a33d3dfc19c191d09b58e64abdccfb5fad1b94fdfcca635fe289a5ec9ad4f764925d7f11ea789f345d92e6d4cc24d7fb2cd5e308947adb4d9cb250dc72bed56908198e9065e47bad68cd37769674f22e9f5a64b7a490929145ab02abdd5038097a871a93366864446a4202948d21870021132a2ea1268e3c11e6410912445a5f5bbce01104b35ce692769d92a57ad3dc6e08d205d915e8f38f81b5bba136cd0486d310feb95f97dc9856927113d51642a081b42934da341bb6dddd73d88a3ac0d090821019d317462a140dfdee460e45e1877e061bf9d30ce9fefe715025a0251b97c4f1318d56f4d9c5342c9b63b50dd28383a12a4868de72fddc207041cdbf073d0c581e1421821713c19287f60ba5c7cd33d49c498adb0892da4ebb324d77a8aee06394bec9a12641315bbc01760043e764b3b8c8f82939a632f026981ef2ff4d540f025e042e491bfeb8a2deae19b0cefdbf0f053535f6d1d9ddc955331fff0b760de8c35bff6905326f227f72a0d54ef2b67ff5988330d7d5bf419619d997996ff8e3796de2866a6d5f905d96b634e0ed8bd4cb2e3dab55f20e754c6a2a821158c65065007',NULL,0);
INSERT INTO paths VALUES('vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc','{"path":"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv","nar_hash":"3b6262ad5462fd78af70f019eeca1e85fc9f41630743d90c289a05a550baa5c6","nar_bytes":376,"ca":"text:sha256:1ql4n9g2q12n8g84780f4z5i3rzjxcpv3n7rqjfpgaym4fbmfwj6"}','ee51a9086bad6343ff2421fc2b1b70d24a70d07d4bef4f16708413d2c848b389',231,'{"path":"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv","outputs":{"out":"/nix/store/yncabnvb092mqyi3qaad9ailb3k3549a-font"},"system":"x86_64-linux","package":"font","allows_substitutes":true,"hash_modulo":"4672579723d5ab779dc4f9d8b12febf2e711cb270ea043d04356042c5eb284e2"}',X'28b52ffd607800ed0600228e2d23306d9c030d345ac277938df990e8f0ae0b0318614774f4b1992dd0e2650410f6ea4801b66d9b3187bdb15356f24b99b2ebb7d1de97b2b80bc94dcf57a3cee7040d100684e1e24a0446d05e0f6df2461f49e5b947b99e9a9e939284c241b140bd5187fdfaebe7838ca431098505627924d798456b8ec5558e460273f03cded3a057291be1940ae59e72fd9ce057b3f6e1e23604c8f9763e0899c0b149d3c3460fd8f64654d3025e06b08d90ecc345506c09e59e0b020e00535b4061af41b2cefb6407b341f8afca60d1ef2142966074301018180c0c8c308036',NULL,0);
INSERT INTO paths VALUES('hysh62idnj0hh9hc8srn0cc0cq3bjw37','{"path":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv","nar_hash":"c84d0b79af4101b9b2bdff8f7b400a18db1e3b8ef0e3723887aa6d647bcfbc34","nar_bytes":480,"references":["/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv"],"ca":"text:sha256:0nim4r9mq8c3v6s7sn9fl85i9zprgvsfi1064i9473kwhipdl18w"}','a890b49d5c157e99c4318c27af82a9a5b0416d2f6059edb5a72af603e6f9f9db',302,'{"path":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv","outputs":{"out":"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page"},"inputs":{"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv":["out"]},"system":"x86_64-linux","package":"page","allows_substitutes":true,"hash_modulo":"fc8a5e80956e811bfe43e27c6b68b09efdee28ca2dfaa8edf51d9e638c725843"}',X'28b52ffd60e000250900c6523d223069cc03e082108a45da727b8bd213460423d29d5f6377b32dae0f880c866f7e6b0a32003500340018a2498ab4b7cdaa768e8b57d69830314ba3a515c4035c7f6652ac2cc0cc1cadcd72003b066066c311af9ca0fa8726291304d48c14283554d6c5c2a29857522cd6758e3fafdbbbbda3f4d6b15913d35c17c1249431dc6b513fa1b489981622f8867a2324d6ca06f052f810dd0cfb507b43f168c77bc2102a21d2de5a46e53c9683c201a1b53f8e3fef71bc6f4d18585a45078425f510cd854b7103ccccccfcf83dafa968b10d6be7cf5f7b47ea693b7f3526a6cc603bc70b0c04e39b8551160a9cf29bc4ffa5c8eda292e6201100bb6b10a775de117bb0d584ffc2fc198e00dae31ab1d00f413340f048847cc0406020303018181861006d',NULL,0);
INSERT INTO paths VALUES('yncabnvb092mqyi3qaad9ailb3k3549a','{"path":"/nix/store/yncabnvb092mqyi3qaad9ailb3k3549a-font","nar_hash":"8c968bfdcdf76c26b105727c36b0b7dcc49253ef68472ba0c9b2a0ab225ee88d","nar_bytes":120,"deriver":"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv","signatures":["fonts-1:FTBeQ4UYUtAEgOAoo0uWUsXaCTz050fQZ7l2ulDDkgd8nu2WN4PNIe8wFhFCJSBMUIkk387PVoBC/bkC0enJAg=="]}','',0,NULL,NULL,'{"upstream":"http://127.0.0.1:45761","file":"nar/09xqpvvlvb2vzm76d5hk5lhriwnqynh34vd7giwfay6r73ll7b1q.nar.xz","compression":"xz"}',0);
INSERT INTO paths VALUES('fvr1abfwh8lxm2arkqv15n258vq95hpy','{"path":"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page","nar_hash":"8c968bfdcdf76c26b105727c36b0b7dcc49253ef68472ba0c9b2a0ab225ee88d","nar_bytes":120,"deriver":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv"}','451666b311c3b220940ba2d35c15e90c1c09e45dcd45bcd651d1698a4cfe36ae',89,NULL,X'28b52ffd207885020042840e16904d63f0ad2c51e10a48daefeeaeb1cd7f0370f39f02ff3f5228a8d716dae66d3a6c625d0db49c3efcdf33edc1c7c09fa88b9061ba9484b911080053d8050c040602038181c1c0c008036803',NULL,0);
CREATE TABLE holdings (
    shelf   TEXT    NOT NULL,
    name    TEXT    NOT NULL,
    bytes   INTEGER NOT NULL,
    used_at INTEGER NOT NULL,
    PRIMARY KEY (shelf, name)
) STRICT, WITHOUT ROWID;
INSERT INTO holdings VALUES('artifacts','jyhlr1g9ryh3br80y4cq5amj90yqwr77',103,1798904820326800);
INSERT INTO holdings VALUES('artifacts','hysh62idnj0hh9hc8srn0cc0cq3bjw37',302,1798904820326801);
INSERT INTO holdings VALUES('artifacts','pjs80p4xc6nzzl2hwphl3q28dlbmavhj',367,1798904820326802);
INSERT INTO holdings VALUES('artifacts','fvr1abfwh8lxm2arkqv15n258vq95hpy',89,1798904820326803);
INSERT INTO holdings VALUES('artifacts','9i1x0p3jd45y6ciyj95yjy5g95aah92m',86,1798904820326804);
INSERT INTO holdings VALUES('artifacts','vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc',231,1798904820326805);
INSERT INTO holdings VALUES('artifacts','sk5qj5hv0mxwf7g2kjc91nmjm1271f6g',966,1798904820326806);
INSERT INTO holdings VALUES('artifacts','yncabnvb092mqyi3qaad9ailb3k3549a',0,1798904820326807);
INSERT INTO holdings VALUES('artifacts','vyscgp9px0fp2xmv2jk5a5kxjlga0342',321,1798904820326808);
INSERT INTO holdings VALUES('artifacts','dpny69k6r69hyg02v9qy9nqp1v334il6',231,1798904820326809);
INSERT INTO holdings VALUES('artifacts','9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004',5,1798904820326811);
INSERT INTO holdings VALUES('logs','1',5,1798904820326810);
INSERT INTO holdings VALUES('logs','6',289,1798904820326812);
CREATE TABLE lessons (
    pack BLOB NOT NULL
) STRICT;
INSERT INTO lessons VALUES(X'28b52ffd0448952d004a54240e235067a2074dc1bacafe7fd1827f201dfc04fd5cafd019070957482933f3874f66664c0dde00dd00d40032412caab5e1ce9ff311c4998ba47414c3cf24364a4c0c9f5804773e4d2828bc4ca8f248f3cc3e700dffcaa2a37953ac711b70e741490cf19b7de04e447c6651ad4b82cef872d13e7065441226812e3a2a172c39dc6f1664161c0659e4cfadc59ab960b813f95958e432f731e0ce974c22ce7de0ce4f24741f03ed23620240af612066664e06dc99783a136641ca5850967de0ce3f44041299458b0b86db384bc1c12179a5d03c5350101603c222e73e709b85c64442e72faab5c165fbc0559e591639b894493ca5b1406794fbc09d4e419432612e6ab8ca92cce60dec13058b56bb7277834c9c827de0269a68b0e8389a47340bc2a2e338aa27d6582d97d1c02faa9565a40b35bc94912e7451adabdd937a8e0b869b70e6a2864b156741f681cbcea5d5fbc09df4118853b0cf0142df601fb409d206dc8998912eaac7f1ca52509645c7f187c870eac5aeb82d76c5ad755b4fb1ee945433e70e9159a4fc83a6923ba797dc39bd6e6eeeb945ca3f38e028892458add0de014ae0a54ebcd835b61c73e77e8f44c900389028328906523a0a4be928328906007a0d741c15ee2b01f641955187a1ceb2a8e152e40b2c0d534890cab2a8955fc470a70c8b78d163de4ff122e58e3d6685f75beccf5dc3a5b16078a340e7d32817d57a70c108312b4b421d9ad059e04ca51463e5cc05a346f0cdcccccccd5db5d65d3452a95dbda5b86003eea4ca2796c4a2831fc1afd52835232e980137119bc322f607087d836f1843fc862928d0f90787e460d161c0a5ca23dfec03773e4d1a8445b572714023d338753b28c99c49e2f952ecb94acfdd53afb573aed873959288b0a8b67369754a2ead863b113372f192724f4c31447c26b97277b806e517a9a5dc1d2e6d229dfb1ccccd94522e35d6891b1970a79204b5d65a7b754aae7a75bf95da5b9d9227a75c7a8b2d03b9eab5545a546b4dae71a3da18b784ea5a6c3117bcc8b9a8e14eca249ed2b80f3c1a7bca35d718b7b456b3d7deef353b031df59d86c235fc9cef1c926bdc5cf05324317cc32c6ab8054b817d501b06dc696816e49b0202890d5d548f1dc018b36b8533d89a37bfd5923b2ba61a176cc04d8b8e1de02fb1c40533740bb2169098a099c0254e8b9873bc92638c3db514b754b001b7f781fb87389d45b51ec6513b75727767cdd762ccdd4adccfbd56ddad7153ac3b797295bc51e580dba8812531ca548d8c1414a424297480029119229ba4031240104000792489721406320a196308418a4442910412cdd0889ae68016255bbe61deb4e6b5e382b304e36176280b3e0c77e5099405ef1446ddcf136fecc1c345c570626e4ecbea95c44427b2d593584d40390fc9d2dac3077231da9bca7fde7c88279bd96ffe0b3d5f99ef27c96420ea9acb8d963cc42b59d2a52a8cb6cd818ce88d805f72aa0b696a6a45f035ed76bf174ea330bc98500dd9fa55925870a92607ace5519372ca0366460446a383279899e7ecac4d0168fcefbc556de88249b3c7856c6dbc33f8fce12ed196f837b7635e3b340d20d12c8d0a63b878dfcabba8b75c4344444ef9420a871ec907d57730f212fdb2d28f2b30e61fca166426b09841e02f75d870d90dd3358e992af95be1a70ba4e255f499cdd1ec36fec95fd7e7a46475f1706b6f822908d1b19d7239d991849e69d52852296110b324c46d5bd7671a74636b460d601485d54836eba40d2d971c5fa1bbe8edf32413950872c11e10b1caaa817c8584349f8b3cefa4af13e0c6142c1a80958e0d931d54294dd334ad567fbb16cebc2d55b6bd35db376611e1b90f17b79ef261bea0e54cb85ae5eea55594113de358990ca11eb940232eebce74a10ff382733713ba66e1ad6401218d13236bcd712ce0c44a597eb0aa35fec13e644a402f015881628e2cbfb55900d040480f8361810d68bf794703343c4564f83d32ae18e928be049cee19fbdf1b91f8efdd02d3a5935542af0245a77c7b');
CREATE TABLE readers (
    name     TEXT NOT NULL,
    reader   TEXT NOT NULL,
    given_by TEXT NOT NULL,
    PRIMARY KEY (name, reader, given_by)
) STRICT, WITHOUT ROWID;
INSERT INTO readers VALUES('9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004','project 1','');
INSERT INTO readers VALUES('9i1x0p3jd45y6ciyj95yjy5g95aah92m','project 2','dpny69k6r69hyg02v9qy9nqp1v334il6');
INSERT INTO readers VALUES('dpny69k6r69hyg02v9qy9nqp1v334il6','project 2','dpny69k6r69hyg02v9qy9nqp1v334il6');
INSERT INTO readers VALUES('fvr1abfwh8lxm2arkqv15n258vq95hpy','project 1','hysh62idnj0hh9hc8srn0cc0cq3bjw37');
INSERT INTO readers VALUES('hysh62idnj0hh9hc8srn0cc0cq3bjw37','project 1','hysh62idnj0hh9hc8srn0cc0cq3bjw37');
INSERT INTO readers VALUES('jyhlr1g9ryh3br80y4cq5amj90yqwr77','project 2','vyscgp9px0fp2xmv2jk5a5kxjlga0342');
INSERT INTO readers VALUES('pjs80p4xc6nzzl2hwphl3q28dlbmavhj','project 1','');
INSERT INTO readers VALUES('sk5qj5hv0mxwf7g2kjc91nmjm1271f6g','project 1','');
INSERT INTO readers VALUES('vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc','project 1','vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc');
INSERT INTO readers VALUES('vyscgp9px0fp2xmv2jk5a5kxjlga0342','project 2','vyscgp9px0fp2xmv2jk5a5kxjlga0342');
INSERT INTO readers VALUES('yncabnvb092mqyi3qaad9ailb3k3549a','everyone','');
INSERT INTO readers VALUES('yncabnvb092mqyi3qaad9ailb3k3549a','project 1','vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc');
INSERT INTO readers VALUES('yncabnvb092mqyi3qaad9ailb3k3549a','project 1','yncabnvb092mqyi3qaad9ailb3k3549a');
CREATE TABLE lost_paths (
    hash TEXT NOT NULL PRIMARY KEY,
    info TEXT NOT NULL
) STRICT;
CREATE TABLE cut_logs (
    attempt INTEGER NOT NULL PRIMARY KEY
) STRICT;
CREATE TABLE past_jobs (
    run      INTEGER NOT NULL,
    job      INTEGER NOT NULL,
    state    TEXT NOT NULL,
    ready_at INTEGER,
    ended_at INTEGER,
    attempts INTEGER NOT NULL,
    worker   INTEGER,
    progress TEXT NOT NULL,
    PRIMARY KEY (run, job)
) STRICT, WITHOUT ROWID;
CREATE TABLE refs (
    project    INTEGER NOT NULL,
    task       TEXT NOT NULL,
    name       TEXT NOT NULL,
    revision   TEXT NOT NULL,
    origin     TEXT NOT NULL,
    -- Whether the commit waits for approval, and whether the forge has yet to be told so.
    waiting    INTEGER NOT NULL,
    unreported INTEGER NOT NULL,
    PRIMARY KEY (project, task, name)
);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('tokens',3);
INSERT INTO sqlite_sequence VALUES('audit',14);
INSERT INTO sqlite_sequence VALUES('projects',2);
INSERT INTO sqlite_sequence VALUES('credentials',2);
INSERT INTO sqlite_sequence VALUES('users',1);
CREATE INDEX passes_by_expiry ON passes (expires_at);
CREATE INDEX passes_by_holder ON passes (holder);
CREATE UNIQUE INDEX credentials_in_force ON credentials (worker) WHERE removed = 0;
CREATE INDEX audit_by_action ON audit (action, id);
CREATE INDEX runs_by_state ON runs (state, project);
CREATE INDEX runs_hidden ON runs (id) WHERE hidden = 1;
CREATE INDEX runs_triggered ON runs (project, task, id) WHERE triggered = 1;
CREATE INDEX jobs_by_run ON jobs (run);
CREATE INDEX jobs_by_state ON jobs (state, project);
CREATE INDEX jobs_by_derivation ON jobs (derivation) WHERE derivation IS NOT NULL;
CREATE INDEX shared_jobs_by_job ON shared_jobs (job);
CREATE INDEX shared_jobs_by_project ON shared_jobs (project, job);
CREATE UNIQUE INDEX attempts_by_job ON attempts (job, number);
CREATE INDEX attempts_by_worker ON attempts (worker);
CREATE INDEX decisions_by_time ON decisions (made_at);
CREATE INDEX targets_by_run ON targets (run);
CREATE INDEX notices_by_time ON notices (channel, due_at);
CREATE INDEX holdings_by_use ON holdings (shelf, used_at, bytes);
CREATE INDEX paths_wanted ON paths (hash) WHERE wanted = 1;
CREATE INDEX runs_by_request ON runs (request_key) WHERE request_key IS NOT NULL;
CREATE INDEX readers_by_giver ON readers (given_by) WHERE given_by <> '';
CREATE INDEX jobs_evaluating ON jobs (run, attempts, state) WHERE kind = 'evaluation';
CREATE INDEX audit_by_actor ON audit (LOWER(actor), id);
CREATE INDEX audit_by_subject ON audit (LOWER(subject), id);
CREATE INDEX runs_by_line ON runs (project, task, line, id) WHERE line IS NOT NULL;
CREATE INDEX runs_by_commit ON runs (revision) WHERE forge IS NOT NULL;
CREATE INDEX runs_unreported ON runs (forge, id) WHERE unreported > 0;
CREATE UNIQUE INDEX users_by_subject ON users (subject) WHERE subject IS NOT NULL;
COMMIT;
