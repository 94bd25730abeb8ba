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
INSERT INTO _sqlx_migrations VALUES(1,'0001_initial','2027-01-02 13:58:00',1,X'6b9d8e8d3443605dbcfd86a89375460cac9ad5ba81cfced93a36cd61ecf5af7d90ced195cc9ecf9292fa7e674dc1bf17',20058539);
INSERT INTO _sqlx_migrations VALUES(2,'0002_targets_left_out','2027-01-02 13:58:00',1,X'90d4ee9ebd90030b3a243565813586fd090c7041bb5eff4b36b16482c35a7fd7bf9bc6f58addb006af9b9289d33d8aa4',19999990);
INSERT INTO _sqlx_migrations VALUES(3,'0003_upstream_paths','2027-01-02 13:58:00',1,X'435aea433f69abe4007d81c50211b015c6eccfcdedd905c20562b1ccce0b07094697f5d2dc0d0036ebc02301a0f0389b',23967769);
INSERT INTO _sqlx_migrations VALUES(4,'0004_request_keys','2027-01-02 13:58:00',1,X'd9e91f432e852a8f5b28548744675786f797a2a7649dfeb4c230509b54461114828ff31a79bf15840682ca114f51802b',16061317);
INSERT INTO _sqlx_migrations VALUES(5,'0005_readers','2027-01-02 13:58:00',1,X'3c36365b38263d6d08176828c385f7e38cb0773116e055eb3db219b6f91cc2c795b311267f4376ec00cb934aaf5dee7b',13281383);
INSERT INTO _sqlx_migrations VALUES(6,'0006_superusers_runs','2027-01-02 13:58:00',1,X'99f49d9f353c8829af7d042e4d04d2f2b4d23e9828414e9185b128ac8f31a2c93dc04db5c375b86fb4f6e59dc4000d86',19911318);
INSERT INTO _sqlx_migrations VALUES(7,'0007_losses','2027-01-02 13:58:00',1,X'2671391f74e7b96507da5b6244188855541c909169a404e9efac06d168342a9135b4be0635d6f7a465e83999ae410341',12591456);
INSERT INTO _sqlx_migrations VALUES(8,'0008_target_limits','2027-01-02 13:58:00',1,X'53870ac9df7ae03b3abb33275527c03572c752ee6973c1ab01c463ff5a8b267cb45576de0ce63f52bf2a8cb3325ad745',16222398);
INSERT INTO _sqlx_migrations VALUES(9,'0009_runs_as_they_ended','2027-01-02 13:58:00',1,X'bb4180555590f70ae22dbe15a40a94e5f9daa0830262e2976d21bdd26a5d60577e574516b745e2b1004c5e2a2630a891',19947622);
INSERT INTO _sqlx_migrations VALUES(10,'0010_refs','2027-01-02 13:58:01',1,X'5aca64556defffec4a8024dad20b998f2d520e30ef5dd897d545bf94dc778ba36366e26ffbf9dc62ad5a3348a20367f9',24230212);
CREATE TABLE farm (
    identity     TEXT    NOT NULL,
    last_run     INTEGER NOT NULL,
    last_job     INTEGER NOT NULL,
    last_attempt INTEGER NOT NULL
) STRICT;
INSERT INTO farm VALUES('42b9bde236f6febc',4,10,7);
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
INSERT INTO tokens VALUES(1,'54682bb38c0de8e5005bf7ffc4c955c9f79976117dabfe83c3deb9effc2603bc','admin','superuser','[]',1,1798898281170746,NULL);
INSERT INTO tokens VALUES(2,'71d852b0784adba576cc7c6aad72358fbfcc9e72a16fe24e4bf1796fc6703693','worker','worker','[]',0,1798898281191366,NULL);
INSERT INTO tokens VALUES(3,'b3a1bf7e9af05f763b61de513ebec270120389271aae35ab01a1d7953ed45f08','dashboard','viewer','[]',0,1798898282379130,4952498282379130);
CREATE TABLE users (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    name       TEXT    NOT NULL UNIQUE,
    role       TEXT    NOT NULL,
    projects   TEXT    NOT NULL,
    created_at INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    password   TEXT    NOT NULL
, subject TEXT) STRICT;
INSERT INTO users VALUES(1,'ann','member','["site"]',1798898282316082,1798898282316082,'$argon2id$v=19$m=19456,t=2,p=1$LVvXnR4JAoEvHzOQiGuBYQ$94HRbMlmKqA1UlpYqUgtZClNR7BW3j/cYdmWNlHK9Mo',NULL);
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
INSERT INTO credentials VALUES(1,'e8e09d43f5909655fa560347f40b26551086fa366d1aae4551c3197bae8175e4','old','7a8a18f1da9204b69d0ae1cdfe29bfa3',0);
CREATE TABLE audit (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    done_at  INTEGER NOT NULL,
    actor    TEXT    NOT NULL,
    identity TEXT,
    action   TEXT    NOT NULL,
    subject  TEXT    NOT NULL,
    detail   TEXT    NOT NULL
) STRICT;
INSERT INTO audit VALUES(1,1798898281170699,'tally',NULL,'create_token','token 1','admin: superuser');
INSERT INTO audit VALUES(2,1798898281191330,'tally',NULL,'create_token','token 2','worker: worker');
INSERT INTO audit VALUES(3,1798898281280778,'admin','{"token":1}','submit','run 1','in site');
INSERT INTO audit VALUES(4,1798898281621891,'worker','{"token":2}','enrol_worker','worker old','ledger 7a8a18f1da9204b69d0ae1cdfe29bfa3');
INSERT INTO audit VALUES(5,1798898281955196,'admin','{"token":1}','submit','run 2','in default');
INSERT INTO audit VALUES(6,1798898282316082,'admin','{"token":1}','create_user','user ann','member of site');
INSERT INTO audit VALUES(7,1798898282379108,'admin','{"token":1}','create_token','token 3','dashboard: viewer');
INSERT INTO audit VALUES(8,1798898282408424,'admin','{"token":1}','set_config','setting effort.budget','set, from 0.2 to 0.5');
INSERT INTO audit VALUES(9,1798898282435095,'admin','{"token":1}','set_resource','resource licence','set, from nothing to 2');
INSERT INTO audit VALUES(10,1798898282454717,'admin','{"token":1}','reserve','reservation 1','1 of licence for site until 2099-01-01T00:00:00.000000Z');
INSERT INTO audit VALUES(11,1798898282485650,'admin','{"token":1}','submit','run 3','in default');
INSERT INTO audit VALUES(12,1798898282515980,'admin','{"token":1}','start_task','run 4','site/ci');
INSERT INTO audit VALUES(13,1798898283300339,'admin','{"token":1}','pin','run 2','');
CREATE TABLE workers (
    id                 INTEGER PRIMARY KEY,
    name               TEXT    NOT NULL,
    info               TEXT    NOT NULL,
    memory_total_bytes INTEGER,
    seen_at            INTEGER NOT NULL,
    standing           TEXT    NOT NULL
) STRICT;
INSERT INTO workers VALUES(1,'old','{"name":"old","ledger":"7a8a18f1da9204b69d0ae1cdfe29bfa3","version":"0.1.0","slots":2,"systems":["x86_64-linux","i686-linux","x86_64-v1-linux","x86_64-v2-linux","x86_64-v3-linux"],"features":["benchmark","big-parallel","kvm","nixos-test"],"mandatory_features":[],"runs_commands":true,"nix":"2.8.0","can_fetch":true,"cpu_score":816.0}',8589934592,1798898281632969,'{"admission":"active","note":null,"projects":{},"resources":{},"doubts":[],"last_grant":[1,1],"process":[1,1940853615]}');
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
INSERT INTO runs VALUES(1,1,'nightly','admin',1798898281280585,'{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}',0,0,'failed',0,0,0,'{"sponsor":{"token":1},"by_superuser":true}',1798898281699085,'{"blocked":0,"queued":0,"running":0,"succeeded":1,"failed":1,"skipped":1,"cancelled":0}','cb28bb401ada557ca3311c90d145814be99f20b9d604e3cbe973db809fb917b1','ea5c7ec3ae60eebab0bc1fed870d8cd05a47dbc2e94dff6d65908fc965e9b811',NULL,NULL,'{}',NULL,0,0,NULL,NULL,0,NULL);
INSERT INTO runs VALUES(2,2,NULL,'admin',1798898281954915,'{"build_request":true,"attached":true,"fail_fast":true,"timeout":null,"max_silence":null}',0,0,'succeeded',0,0,0,'{"sponsor":{"token":1},"by_superuser":true}',1798898282175424,'{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}','15330bdf5a68c119433bd2b98c8e2765517332838fb4faf27f3650f0c6370481','0f032c1abdb7765bb483c1c07bc22bac21dbe88511a4ffd0f8eed7a9030fed7e',NULL,NULL,'{}',NULL,0,1,NULL,NULL,0,NULL);
INSERT INTO runs VALUES(3,2,NULL,'admin',1798898282485495,'{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}',0,0,'running',0,0,0,'{"sponsor":{"token":1},"by_superuser":true}',NULL,'{"blocked":1,"queued":1,"running":1,"succeeded":0,"failed":0,"skipped":0,"cancelled":0}','80eb57a7f986e3731a483281529ffb0aa823188979581ff71c08977a49c556f6','e0dad5341b03706626b5b65f1e21cb242e5f1170e79c95d5125c1c2c778b15ba',NULL,NULL,'{}',NULL,0,0,NULL,NULL,0,NULL);
INSERT INTO runs VALUES(4,1,'ci','admin',1798898282515871,'{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}',1,0,'succeeded',0,0,0,'{"sponsor":{"token":1}}',1798898283255563,'{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}','c693cd691e0aa6d32c217e1bd3680e5c3518f098de10e0f0d0ccf7f82d8be70a','1e304e690ff8daa8342202b14059b56c45943d0178aa6cc65013c6942ab7cb7f',NULL,'','{"on_default":true}','360f50510c63fa6d04bded993f30540dc87fb7bc27b9077b6ef3e5dff32c5edd',0,0,NULL,NULL,0,NULL);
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
INSERT INTO jobs VALUES(1,1,1,'make','build',NULL,NULL,'succeeded',0,1798898281280585,1798898281675478,1,1,NULL,'{"outputs":[{"path":"out","digest":"9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004","bytes":5}]}','[]','{"name":"make","package":"make","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","echo made > out; echo said"],"outputs":["out"]}}}');
INSERT INTO jobs VALUES(2,1,1,'fail','build',NULL,NULL,'failed',0,1798898281675478,1798898281699085,1,1,1,'{"failures":1,"failed_on":[1],"message":"exited with status 2","released_by":1}','[1]','{"name":"fail","package":"fail","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","exit 2"]}}}');
INSERT INTO jobs VALUES(3,1,1,'skip','build',NULL,NULL,'skipped',0,NULL,1798898281699085,0,NULL,NULL,'{"message":"it depends on fail (job 2), which failed"}','[2]','{"name":"skip","package":"skip","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO jobs VALUES(4,2,2,'place','build','dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv','x86_64-linux','succeeded',0,1798898281954915,1798898282090777,1,1,NULL,'{"produced":{"outputs":{"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place":128}},"indirect":true}','[]','{"name":"place","package":"place","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","outputs":{"out":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"},"max_silence":7200.0}}}');
INSERT INTO jobs VALUES(5,2,2,'hello','build','vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv','x86_64-linux','succeeded',0,1798898282090777,1798898282175424,1,1,4,'{"produced":{"outputs":{"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello":136}},"released_by":4}','[4]','{"name":"hello","package":"hello","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv","outputs":{"out":"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello"},"inputs":["/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"],"max_silence":7200.0}}}');
INSERT INTO jobs VALUES(6,3,2,'running','build',NULL,NULL,'running',0,1798898282485495,NULL,1,1,NULL,'{}','[]','{"name":"running","package":"running","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","sleep 100"]}}}');
INSERT INTO jobs VALUES(7,3,2,'blocked','build',NULL,NULL,'blocked',0,NULL,NULL,0,NULL,NULL,'{}','[6]','{"name":"blocked","package":"blocked","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO jobs VALUES(8,3,2,'queued','build',NULL,NULL,'queued',0,1798898282485495,NULL,0,NULL,NULL,'{}','[]','{"name":"queued","package":"queued","requirements":{"ability":"commands","features":["gpu"],"cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO jobs VALUES(9,4,1,'evaluate','evaluation',NULL,NULL,'succeeded',0,1798898282515871,1798898283039047,1,1,NULL,'{"produced":{"source":{"locked":"path:/nix/store/2lk0h9hw2jdaqkp45q8qh9f9zfmx3hcv-source?narHash=sha256-OlmGKondkEEY6XTIiw4W92ch2qTp%2BMNIbm0lWgjLV3s%3D","paths":["/nix/store/2lk0h9hw2jdaqkp45q8qh9f9zfmx3hcv-source","/nix/store/pjs80p4xc6nzzl2hwphl3q28dlbmavhj-source"]}}}','[]','{"name":"evaluate","package":"ci","requirements":{"ability":"fetches","cores":1},"memory_bytes":0,"timeout":3600.0,"retries":0,"work":{"evaluation":{"fetch":{"flake":"path:/srv/flakes/site","allowed_paths":["/srv/flakes"]},"patterns":["checks.*"],"attribute_timeout":600.0,"evaluator_bytes":4294967296}}}');
INSERT INTO jobs VALUES(10,4,1,'page','build','hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv','x86_64-linux','succeeded',0,1798898282995688,1798898283255563,1,1,NULL,'{"produced":{"outputs":{"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page":120}},"target_limits":[[4,{"timeout":600.0}]]}','[]','{"name":"page","package":"page","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":600.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv","outputs":{"out":"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page"},"inputs":["/nix/store/yncabnvb092mqyi3qaad9ailb3k3549a-font"],"max_silence":7200.0}}}');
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
INSERT INTO attempts VALUES(1,1,1,1,1798898281632969,0,1798898281675478,'succeeded','{"project":1,"kind":"build","history":"1/make","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.352384,"missing_bytes":0,"missing_paths":0,"cpu_score":816.0}','{"at":"2027-01-02T13:58:01.675478Z","outcome":"succeeded","exit_code":0,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000203846,"secs":0.002494505},"build_secs":0.008066382,"cpu_secs":0.001423547,"peak_bytes":17190912,"disk":{"bytes":5,"paths":1,"offset_secs":0.014319741,"secs":0.000661183}},"output_bytes":5,"outputs":1,"neighbours":0.0}');
INSERT INTO attempts VALUES(2,2,1,1,1798898281675478,0,1798898281699085,'failed','{"project":1,"kind":"build","history":"1/fail","cores":1,"predicted_bytes":17190912,"predicted_secs":0.008066382,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":816.0}','{"at":"2027-01-02T13:58:01.699085Z","outcome":"failed","message":"exited with status 2","exit_code":2,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000483236,"secs":0.002708196},"build_secs":0.007649827,"cpu_secs":0.0014535219999999998,"peak_bytes":17190912},"output_bytes":0,"outputs":0,"neighbours":0.0}');
INSERT INTO attempts VALUES(3,4,1,1,1798898281954915,0,1798898282090777,'succeeded','{"project":2,"kind":"build","history":"nix/place\tx86_64-linux","cores":1,"predicted_bytes":17190912,"predicted_secs":0.008066382,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":816.0,"limits":{"timeout":36000.0,"max_silence":7200.0}}','{"at":"2027-01-02T13:58:02.090777Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000604017,"secs":0.036835991},"build_secs":0.066613122,"cpu_secs":0.009704926000000003,"peak_bytes":4628480,"build_cores":2},"output_bytes":128,"outputs":1,"neighbours":0.0}');
INSERT INTO attempts VALUES(4,5,1,1,1798898282090777,0,1798898282175424,'succeeded','{"project":2,"kind":"build","history":"nix/hello\tx86_64-linux","cores":1,"predicted_bytes":13003435,"predicted_secs":0.037339752,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":816.0,"limits":{"timeout":36000.0,"max_silence":7200.0}}','{"at":"2027-01-02T13:58:02.175424Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000335353,"secs":0.008301951},"build_secs":0.052202549,"cpu_secs":0.009517743000000002,"peak_bytes":4640768,"build_cores":2},"output_bytes":136,"outputs":1,"neighbours":2.220446049250313e-16}');
INSERT INTO attempts VALUES(5,6,1,1,1798898282485495,733184,NULL,NULL,'{"project":2,"kind":"build","history":"2/running","cores":1,"predicted_bytes":10912768,"predicted_secs":0.052202549,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":816.0}',NULL);
INSERT INTO attempts VALUES(6,9,1,1,1798898282515871,0,1798898283039047,'succeeded','{"project":1,"kind":"evaluation","history":"1/ci","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.0,"missing_bytes":null,"missing_paths":null,"cpu_score":816.0,"limits":{"timeout":3600.0}}','{"at":"2027-01-02T13:58:03.039047Z","outcome":"succeeded","measured":{"fetch_secs":0.181544274,"build_secs":0.163285759,"cpu_secs":0.150995298,"peak_bytes":38203392,"upload":{"bytes":2848,"paths":2,"offset_secs":0.22955576,"secs":0.007403767}},"output_bytes":0,"outputs":0,"neighbours":0.0}');
INSERT INTO attempts VALUES(7,10,1,1,1798898283115508,0,1798898283255563,'succeeded','{"project":1,"kind":"build","history":"nix/page\tx86_64-linux","cores":1,"predicted_bytes":10912768,"predicted_secs":0.23429145095999998,"is_guess":true,"waited_secs":0.11982,"missing_bytes":120,"missing_paths":1,"cpu_score":816.0,"limits":{"timeout":600.0,"max_silence":7200.0}}','{"at":"2027-01-02T13:58:03.255563Z","outcome":"succeeded","measured":{"prefetch":{"bytes":120,"paths":1,"offset_secs":0.000387417,"secs":0.070580759},"build_secs":0.043723632,"cpu_secs":0.008720426999999996,"peak_bytes":4595712,"build_cores":1},"output_bytes":120,"outputs":1,"neighbours":0.9999999999999996}');
CREATE TABLE decisions (
    first_attempt INTEGER PRIMARY KEY,
    last_attempt  INTEGER NOT NULL,
    made_at       INTEGER NOT NULL,
    pack          BLOB    NOT NULL
) STRICT;
INSERT INTO decisions VALUES(1,1,1798898281632969,X'28b52ffd6091026d0f0006a15f23206d9d032820f6c5fe39bc49fb886deadfa0f848d490258a5d60bb15574b0b1022848a55005300540015c24e4ee1d9d6c93513dccaf34685f84c619604822896bca40dfbec1bd5a101db620579e3f38fe624489dfd91e0f371a3081d6767582816caa2482448364c2e898282042448c0808228cfb79e25f9a6a6edd65b0167cb9236f24d6d7486e413cf2e87f3f683e144bad499f348ae62bc21cf5153862469e3ecb2f2dc51296ecbb7f27b763de85a63d59a303983b80d7e1a1516a0d65bb01171dbe9c246d87811181eb4d3853364a58b86699c4784d34efdb6c5a590842269f24e45b5b3ad62e7a1d6db709eb65b9722a1aa3365c97343899d47a1f41cf071567adc5992672bbfed69f37356be21c4943e3e439cb7cfe3a03387863c55391cf7bd2a0600d7e570fd2135f4e0def3116bb7e3e7bb2d048c0f1a35a5cebe914edd58c96114034922b0509845691a268128ca730a35a895421e9e6376d39940b36c3b759c3dff3c173dee56439e1910e2ecda49df6e6c280b466059042b2020824889f50409c5df65160c82568a085de4c7c82a9b89472848631d96a3df06bed65572cc889892b146812030c16b64964d356624b7d9b70d35d788dccb92797d850a3a2ff62c889820dbcd84735c993360618e0be411bf7238b94559ba4984c4984e06f93606954129');
INSERT INTO decisions VALUES(2,2,1798898281675478,X'28b52ffd602303151100a6e26424206baa0e68300fc903178c132762847a1f34de81810688347a3cc34e63a809244090a10159005b005900ade12670ac0c7882080ff74eb0abc02df7ca74a37a86340da26994c43d6ecf3e3bd3656c003f5acdcaf4ee8d07e3a4cefec47977ca129d8cb32b304b42591488a3394671c98180b480a3052c4843eede7b86b8373571f7de0a675ce342ee4db174861c4d6b8ee5700f3dbb185eb91b0b475aa6ce9c05f72abd5dc4b8d0d9f544582d9a2e7586308942d198561fd75bee7c76c9097b69d57b304102ca50954b1112a2d73cc00f941b6e02d3f92a1bd45970d61001675cd1768f5e33e4c87db72e472e7ca25eaa41c25ae1946012444910cd355c862397a733c541556748e25e7bc6ea3c3ba364ccc7e1f8c0b3c3bd5aeefce47695d072ef19556a653d6b8ee4e781d119c3823b553995b294150d00d7c570bd113b6a80f2ee52dd86f5eefdd861d28695de52678f702188a3b32cc7916810254118466988257148b8d13b3bbbfb23a1f4c05b0bee75311dce2e9e56325308699444d2348cc2380d3aa796fc28530da1381877a7a25e37202082e9c8dd01b811128aff05591829c8cb232a48042bf24248a2b0818ba2c1205378cd551bcb882025438d3012e0d5d5978aa98fa943b73f699f0c258a64809bc19639a04146b31177809c0bc613d3e5a3ccf0955c23b9a77ee67d16aaabbc9859e8f90947ae501c2af8dea94f116e7c0547808a395a908bf895c38916e5d263222407df366250dc9202');
INSERT INTO decisions VALUES(3,3,1798898281954915,X'28b52ffd604b03e51100a6246a24206dac03e1310664a42db13184873c21f18f941d411a182d221efab0a119b484101046885e0060005e00045f4cc11a2e82e2ce912a60091e40dc2bc1ae018fb857a6eba85f89e3281c6759b8c7edd95f67ba904df0a3d4ac4cef1ef1609cd3d7a138ef4ef94127e4eb094b73168ba368cc358b53da41c2128d2518094beedefba5b8f72471f73e1213f554ca5252f48b6bdcc8bd277e7c25cd614e633407d1af6ae1953ba2f13c96a7af47c1bd3ede3662dce8ab8222a41a4d77fa4a1a856158c3eae3fa883b7f5572c25e4af51a4870807254e5d20304c76b16e007ca0d1781e97c950b186b75062df9519e9882698dfb434def8b29daee8ed71c3d72df23d52317428ede8941c25aa194388d613405730d17f2c865e98b6913f59528eeb567ac0fb4334ac8841e8e10fc6aee35e2ce4f6e570923ee3d1d755a59bfd8231982a0e36b41c13d0055b5501d8292302616ccc334107797b86b44fd7a476a2386eede8f1b2665d8c7dbe9ebfc364e11c7876118ad2d9c645192a65958923009d7f1beba32e5c0f4597787247c7c2ddc21f888827b6dcc86af8aa595cc345a168ae3344bf344d029053a202042e220c13bd551d819a029803448b0488435972d8144b901cb11400dc27703c72063785c968594860240190c2b0abfbafa82622a63ea90dba2da27e3124518e067b0650e6888d16cc41e507ac1d8c474f928337c45ae51dc5f27f34409d5555e8c59e88d0947ae501c2af05e2b3b05a571d78e001579b420831e7a439b4075c3f401267aaa8d34e6fb2609556029');
INSERT INTO decisions VALUES(4,4,1798898282090777,X'28b52ffd605603151200d6e46a24206dac03e1310664a42db131ccab202a68d1e41a038e1035e215f8471119b484101046885f0061005f0093e08b2958c34550dc3952052cc103887b25d835e011f7ca74a3faa52c1c85e3308b7bdc9efd75a60bd9043f949a95e9dd231e18e7f47528cebb537ed009f97a42d334cc618a843906e3947690b04463892661c9dd7bbf16f79e24eede4702ee13f52a652929fac535aec3bd277e7c31caa230a63407d1af6ae1953ba2f11ecbd3d75370af8f671b31aee3ab8222a41a4d77fa4a98c6519446a90fd747dcf9ab9213f652aad7408203941d552e3d40889e66017ea0dc701198cea7720163ad06524b7e284f4cb1680cf7474dcf1753b4dda3a7d9f1e43e8f544f2e84a2de8941c25aa194286db134ad29986bb8902797a5af459ba8af4471af3d637dd0ce2821137a1c21f8d5dc6bc49d1fb95d258cb8f78ceab4b27eb127198260f4b5a0100055b5501d8292302696c55b3020ee2e71d788faf58ed43a18ba7b3fdc3029c33e9e9dbe3e63e4c8c1f1290c06c39a65d1b4b638096b8d49b8d1f3d5952907a66fdd1d92f0f1c5b843f01105f7da980d5f154b2b99a9c36116c571180ce345d0193b202002421c247707d55118192052b04948dc900876942d09896a0396104079c2e781bbb063a42ccb624a8302a0df839180b25d7db9989a318be476abedeba104940678333083831f6b341bb1079fbec03d3164f2e505293f7c25d708dc5f9379a20ed5355ecc2cf4f484832b940c1578af959d82d0b86b47808abc5a908b1ebca14da06ac3ec01163da18d24e6eb2609553c29');
INSERT INTO decisions VALUES(5,5,1798898282485495,X'28b52ffd601c033d110086236723204d550730ca4c30e8e295c45b2ca1fe0d8a8f440d9986ae272f6e51085512044802445b005c005c008b2558c74d606832e0282234dc1bc5ae02a7de2bd37dea97822c8965718a77687bf6d7992ec40630a4d3ac4cff1e012334a5af37d0fc3be5069d105f57700be21424d1d853dc531c088d051c2c60d158fb7bef977b6f29e2ee3d1594a59ce81757689df796b8f1a5248b762cec780dfdaa185eb923184c6359fa6216de6b032e0382d6f9aa1a284e8ca62b7d2d886bac355721d753effc55c9197be9d47b104502ca4e954b11121ed83cc00f943b6e02d3092b1bd459f089e450de9949825f3cd17e7f60b3c3c885a72a466e6c9e5ea941c65a63b430456109f63a2e042397a3afe490a6afa678af3da1ca343b2109311b86a1267e1def957a6728b7ab8cd47bcfa74a2beb176324374d7cbe1816dea589a9010055c550bda1691d6efede901d266dd8065ce9eb0d324a395124591c07b234a7688ac21477380c318743162d511277b445e1d821e33ef08b7dfdbd91b1f195bc37f1d4c27b654c87af8aa395ccd4698b4314cba2388589a0336ac990b2c40236202082e748de01aebe622e2b2f4b54505b566883108152fb9673f09f8c18708c8d6459909291469808f0e2eacbc594c7d491db9fda27a3124519e0cd602b0e68bed16c62096c0f906b60cc33cde3cac6be926b74eea9c9bc4f85ea2a2f76167a75c2f1150a860abc77fa29828daf7404ac98a305b9885f399c6e512a3d284272f0dd460c8a0b52');
INSERT INTO decisions VALUES(6,6,1798898282515871,X'28b52ffd609503a5120036246824308b380745686db1b05c2b923a20bf4989de7b14e7120b9247ff81bfc7a452d010064b085d005c005f0012b6c9061316b4db048e2603961c02c4bd92eb29704a3f59ee637e3104634c421f6dc3fe3acb8d6c003739c1c9f2fa87e62218bf0e45f07ac91009235f57489ac5922c0885e962d14482a0b0808405340a53aeeffd62f41d25eede530133ee9b5fec790c41eef1c558d0c7e99992df9be417cf681dfa8e0cf962fac9fdd07820f95531a275e0afe7d19a1d5fd04f48db4614ade3aba2f4b3e5c6d9789ed2f357f5a0eb9553ef81e408243be65b8990f068cd03ec20b9dd26701c19824916fa678aed8b27d9fae76d3b552d9846491c964096a3a35814a6280b14b9a9f1bc75d0a3373204c373733ac9699846c19a761b79deb2f4a52c0cc194e1392689d39792d0cf86d17ca085d18b40e82bd14f4acfed6dcfe7287dc3470055c5a82073dbcdebbb710394f1ebae5dcf0c0b691bbfce0e8e9e65519a4492502c1ac638cc73fb685f93d7273df41ce4cbd143ae011bbe2a96f67d312a266164f9d5cd412ce3a905fd64960e6751241c67b12c9e07092596967edc6446202002421833671ec0ccc00bdd7f24438b191c3d10302338722942706b9c406d034a200031c1976c10ddb17da87d455cf43a9fce98b504d8d07d35b448300c08521a17d0f1bd040868eb359c0728b8f09f0079efb4717003d572a68486062d315e944ab28f3442b865de898dd808afe3fcc550cf801753db8bd931360f5891534252b5ee7a780a15a81c86f2d0f71499d7119a79ea4c400b6bbc4016f15b0e23b628931e13e17c667b41721302daa814');
INSERT INTO decisions VALUES(7,7,1798898283115508,X'28b52ffd607504e51600562f8624206b5807e379ceec00fdcb57b50aa202048a2ac36026e05cdf16e8d625a816208400a5017c007b007c0094eb0142a3b92dd00db5ef6484ae5163bbe06a25968d08ae226489e54e46b87a6f49c4e812f97ea68286e681d397a1796dc021f2b62b37ec957331f1d64be41fbed1bd7a577e30a29b3a45b6ebe51f9af944d2d59d27ba7c6d478d1e574f80cb39c612c992d0c9841db485600bb1b4d52e7ff96a91bf12d4f7f221018cad4de954afda3ebc90bf523baee05b1a8b8b49a75e45166efb3e281807b7c4342e4bea5652300e77659ac135baf60af2d6d1b0e27978711579ebc5e5de8a4d71ce3327c515648dcbd2d5826828ef70f4d047e41c226f6f65e90ac6186374713985c5a6242db1e46dd3f610f9be8ad0685eaed36503680ed45ed88be8942446e820f35023a8217705db5292e5c5065f7b6f5dda4d6d69251e83f2cc2435573dd52bdf1c12896e71b025efe1865696a6288e419658b2b9bd888a6bab3194a7c3a0d3da09bd952cf04e7e30941bba6a0c3a1f93a6ab96c8db1b3d96c95b887c3794afa513227fa3869598daabc5d0769cd9b85a509097a60091c842e40e139d0f4279cc830e9787fada077bf5d95cde61f9de692f7f9b66882a831d0d4b576f064bcc294b7bf039d662e2165bf4c338d79684250a5cd68bafb94527379a2bd6d8558391397d273fae2eefd0e9b85a4cde998a88e12ad210d3ab85880259922c3592bade663a5da54314e4ed7acbe25c770d4ea8218d310c21440811118576d21820022270ccd87911204848997256924cdb01009084c5b65b59dd04897a7d78c2854403b039ac47cfa6263ecf7a81a84eef542fd59228321997a08db1b30711d8364304232f96a45bdd6043ebcf4d20cf563138bb828cf22855d0cfc040e2e16a90762a5cb939da66432ca19634337586bce448e8f9b8526d609821bda7e1e66ab8e8b40c29baff92aeeedbb43206a08f93b2044bad354f44bc368286f1a7ad3f417dd7e1f2df6b2d65d7659955c92d0b952a');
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
INSERT INTO rollups VALUES('project',60,1798898280000000,1,0,'',4,0.4722039999999999571,0.35238399999999997502,1,0.72934699999999996755,0.16259279400000001269,21767344.594944000243,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',60,1798898280000000,2,0,'',3,0.0,0.0,0,0.22050900000000001055,0.019222669000000004724,1021661.638656000141,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',900,1798897500000000,1,0,'',4,0.4722039999999999571,0.35238399999999997502,1,0.72934699999999996755,0.16259279400000001269,21767344.594944000243,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',900,1798897500000000,2,0,'',3,0.0,0.0,0,0.22050900000000001055,0.019222669000000004724,1021661.638656000141,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',7200,1798891200000000,1,0,'',4,0.4722039999999999571,0.35238399999999997502,1,0.72934699999999996755,0.16259279400000001269,21767344.594944000243,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',7200,1798891200000000,2,0,'',3,0.0,0.0,0,0.22050900000000001055,0.019222669000000004724,1021661.638656000141,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',86400,1798848000000000,1,0,'',4,0.4722039999999999571,0.35238399999999997502,1,0.72934699999999996755,0.16259279400000001269,21767344.594944000243,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',86400,1798848000000000,2,0,'',3,0.0,0.0,0,0.22050900000000001055,0.019222669000000004724,1021661.638656000141,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('task',86400,1798848000000000,1,0,'ci',0,0.0,0.0,0,0.66323100000000001497,0.15971572500000000283,20630750.257151998579,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('task',86400,1798848000000000,1,0,'nightly',0,0.0,0.0,1,0.066115999999999994218,0.0028770689999999998938,1136594.3377920000348,1,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('worker',86400,1798848000000000,1,1,'',0,0.0,0.0,1,0.72934699999999996755,0.16259279400000001269,21767344.594944000243,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('worker',86400,1798848000000000,2,1,'',0,0.0,0.0,0,0.22050900000000001055,0.019222669000000004724,1021661.638656000141,2,0,0,0,0,0,0,0,0);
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
INSERT INTO paths VALUES('2lk0h9hw2jdaqkp45q8qh9f9zfmx3hcv','{"path":"/nix/store/2lk0h9hw2jdaqkp45q8qh9f9zfmx3hcv-source","nar_hash":"3a59862a89dd904118e974c88b0e16f76721daa4e9f8c3486e6d255a08cb577b","nar_bytes":2200,"ca":"fixed:r:sha256:0ysprc45l9bddr4c7y79lkd22rzp2q78pj3lx4c4346xi4m8cn9s"}','cce711db092a744a3cfc0f5721215a26d2d10e2d1a1326b1c531d61a65c47da4',966,NULL,X'28b52ffd609807e51d0006339c3c406b9b0ec3300cc3300cc3300cc34cb82704c6424d5ef865c7be6e7f12fa5631116c9d611ccf0c642da6bafad2ffdf8b5ce48cb2ef0c1f2b5a5d403b8d009c007e00b425e720e724e730c935337598e4ea523c5d0727e2e171b2535e33d3f73ccfe4aae1591a4831d1fbcae880824b29545c8090c1b47a75c696f1b238be11e7a320cbe8bd296b32a2e312c6a7d7be347df1b1c6b5e7f6e44b8046a1bc304b01503c2136e27c9b81b2ca80b3e7b688b6a1dc97a5916a025a6b6d359b6e10cdd11e5a6b108ad588d685428a8d38db80876f68f5bf16864b4070800810f1f0646e2ff4e21a4512b594bb3ac9497a3908ca3229af29b995162823d480f372508649aef6a599d141999b30151b201734978459a30c120b158ec40a16082254220412ca40e5e2822fac0a070c24158b09598a049208b4aa939c55e1030aa783dce331911c80441e908782c823e224b70d1b408f4964b2603259a00022396a6315299ed0154a87498eab191db457af729bb205fe73ad9e085cca6b9ef2ab6835acd017ff77b047d1b99af14de76a56fe5f5a8ae7258cff77a6dfe9958e24394f033187afd0faca5855f193638d1a4b5f3bbe1743b93a35e1a1192106662e2c4fc98b379c2e05597e6ee0d7021b91c2251c09e76d28b854c27fadfe8c5f5a77693f836975a8ae25d24b5dea01adb5d65a7b1e3287f2fccef39e273b65ab84d5278aa7e39bcd38ee78dd4b420bda0d9b9962136f7a33d3dfc19c191d0ab50e65abdccfb5fad1b94f5fcda631fe289a5ec9ad4f764a25d7f11eb711e78bb25ddad8849bfe649bcd60138f5a69b3994b188e57dacd400333a61b781de95a334edfa59d3d8aa4d79b2ee92525b45088c1baf4560f8097a871a93366864446a4202948d21870021132a2ea1268e3c11e6410912445a5f5bbce01104b35ce692769d92a57ad3dc6e08d205d915e8f38f81b5bba136cd0486d310feb95f97dc9856927113d51642a081b42934da341bb6dddd73d88a3ac0d090821019d317462a140dfdee460e45e1877e061bf9d30ce9fefe715025a0251b97c4f1318d56f4d9c5342c9b63b50dd28383a12a4868de72fddc207041cdbf073d0c581e1421821713c19287f60ba5c7cd33d49c498adb0892da4ebb324d77a8aee06394bec9a12641315bbc01760043e764b3b8c8f82939a632f026981ef2ff4d540f025e042e491bfeb8a2deae19b0cefdbf0f053535f6d1d9ddc955331fff0b760de8c35bff6905326f227f72a0d54ef2b67ff5988330d7d5bf419619d997996ff8e3796de2866a6d5f905d96b634e0ed8bd4cb2e3dab55f20e754c6a2a821158c65065007',NULL,0);
INSERT INTO paths VALUES('pjs80p4xc6nzzl2hwphl3q28dlbmavhj','{"path":"/nix/store/pjs80p4xc6nzzl2hwphl3q28dlbmavhj-source","nar_hash":"7b59d52390053a15e85d723e779e3f20ae153e2da8210e59fec9cbba94b5c0e8","nar_bytes":648,"ca":"fixed:r:sha256:1s60nnabmjy9zrchw8d85lz1bbi07yg7fgkjbpl1afh5j0ixanbv"}','d4fdc56765aebe1f49c446f7bf9078e1ba863a167c08e458221f31fb424db4ad',367,NULL,X'28b52ffd6088012d0b00b6d64424306d9c03c5a3acc54223a1683254f95d786a606060373952adeee1ac54d060f6e5eeb1033e003a00370011d4d1bbe488cddbfc188182fa448f8503cce38048e3c542f4699c72f32a0155015fb3858d51054a29b55045ab0095a00094520cc94e3487414d228dd54191e337581989b83d49034382e110c92f77dbb1227e7583eb70bb94707ead75a2c165de58f8dc1b0d35c8e21beb94bf7c21eadefbbc21f1e5b1036c1d76e9dcbea64bcf8e1ec21fde34b8f1cf619bcfe6d7e4f2e6d77c2928caa7af8827db240ff1e5f101f52b9da8707328f9e57099a705000ad3d7b4b0c0f8f28edebad60bed7597ae289f9a5f2321bc95e5731f0aed43a1357d25370aa84cd2c0701854959e1bc1ce2753c7d42d2224210033010077c0f11051abb68d208530ecc1ed10251782842a63feb59662b19173dc08b0216368da0e119c044e829389790100b09418902fc80e1cb304006e8a010606038181c0c06060608401b401',NULL,0);
INSERT INTO paths VALUES('vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc','{"path":"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv","nar_hash":"3b6262ad5462fd78af70f019eeca1e85fc9f41630743d90c289a05a550baa5c6","nar_bytes":376,"ca":"text:sha256:1ql4n9g2q12n8g84780f4z5i3rzjxcpv3n7rqjfpgaym4fbmfwj6"}','ee51a9086bad6343ff2421fc2b1b70d24a70d07d4bef4f16708413d2c848b389',231,'{"path":"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv","outputs":{"out":"/nix/store/yncabnvb092mqyi3qaad9ailb3k3549a-font"},"system":"x86_64-linux","package":"font","allows_substitutes":true,"hash_modulo":"4672579723d5ab779dc4f9d8b12febf2e711cb270ea043d04356042c5eb284e2"}',X'28b52ffd607800ed0600228e2d23306d9c030d345ac277938df990e8f0ae0b0318614774f4b1992dd0e2650410f6ea4801b66d9b3187bdb15356f24b99b2ebb7d1de97b2b80bc94dcf57a3cee7040d100684e1e24a0446d05e0f6df2461f49e5b947b99e9a9e939284c241b140bd5187fdfaebe7838ca431098505627924d798456b8ec5558e460273f03cded3a057291be1940ae59e72fd9ce057b3f6e1e23604c8f9763e0899c0b149d3c3460fd8f64654d3025e06b08d90ecc345506c09e59e0b020e00535b4061af41b2cefb6407b341f8afca60d1ef2142966074301018180c0c8c308036',NULL,0);
INSERT INTO paths VALUES('hysh62idnj0hh9hc8srn0cc0cq3bjw37','{"path":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv","nar_hash":"c84d0b79af4101b9b2bdff8f7b400a18db1e3b8ef0e3723887aa6d647bcfbc34","nar_bytes":480,"references":["/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv"],"ca":"text:sha256:0nim4r9mq8c3v6s7sn9fl85i9zprgvsfi1064i9473kwhipdl18w"}','a890b49d5c157e99c4318c27af82a9a5b0416d2f6059edb5a72af603e6f9f9db',302,'{"path":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv","outputs":{"out":"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page"},"inputs":{"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv":["out"]},"system":"x86_64-linux","package":"page","allows_substitutes":true,"hash_modulo":"fc8a5e80956e811bfe43e27c6b68b09efdee28ca2dfaa8edf51d9e638c725843"}',X'28b52ffd60e000250900c6523d223069cc03e082108a45da727b8bd213460423d29d5f6377b32dae0f880c866f7e6b0a32003500340018a2498ab4b7cdaa768e8b57d69830314ba3a515c4035c7f6652ac2cc0cc1cadcd72003b066066c311af9ca0fa8726291304d48c14283554d6c5c2a29857522cd6758e3fafdbbbbda3f4d6b15913d35c17c1249431dc6b513fa1b489981622f8867a2324d6ca06f052f810dd0cfb507b43f168c77bc2102a21d2de5a46e53c9683c201a1b53f8e3fef71bc6f4d18585a45078425f510cd854b7103ccccccfcf83dafa968b10d6be7cf5f7b47ea693b7f3526a6cc603bc70b0c04e39b8551160a9cf29bc4ffa5c8eda292e6201100bb6b10a775de117bb0d584ffc2fc198e00dae31ab1d00f413340f048847cc0406020303018181861006d',NULL,0);
INSERT INTO paths VALUES('yncabnvb092mqyi3qaad9ailb3k3549a','{"path":"/nix/store/yncabnvb092mqyi3qaad9ailb3k3549a-font","nar_hash":"8c968bfdcdf76c26b105727c36b0b7dcc49253ef68472ba0c9b2a0ab225ee88d","nar_bytes":120,"deriver":"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv","signatures":["fonts-1:xaZbj+MRNa2RiWRPAJ5K2s0fLYdak2Wqi5Ht28PinoQygoxPQEcn+qMuPjx6cj53qN7lvZ5232waxpwItLMvAQ=="]}','',0,NULL,NULL,'{"upstream":"http://127.0.0.1:43513","file":"nar/09xqpvvlvb2vzm76d5hk5lhriwnqynh34vd7giwfay6r73ll7b1q.nar.xz","compression":"xz"}',0);
INSERT INTO paths VALUES('fvr1abfwh8lxm2arkqv15n258vq95hpy','{"path":"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page","nar_hash":"8c968bfdcdf76c26b105727c36b0b7dcc49253ef68472ba0c9b2a0ab225ee88d","nar_bytes":120,"deriver":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv"}','451666b311c3b220940ba2d35c15e90c1c09e45dcd45bcd651d1698a4cfe36ae',89,NULL,X'28b52ffd207885020042840e16904d63f0ad2c51e10a48daefeeaeb1cd7f0370f39f02ff3f5228a8d716dae66d3a6c625d0db49c3efcdf33edc1c7c09fa88b9061ba9484b911080053d8050c040602038181c1c0c008036803',NULL,0);
CREATE TABLE holdings (
    shelf   TEXT    NOT NULL,
    name    TEXT    NOT NULL,
    bytes   INTEGER NOT NULL,
    used_at INTEGER NOT NULL,
    PRIMARY KEY (shelf, name)
) STRICT, WITHOUT ROWID;
INSERT INTO holdings VALUES('artifacts','vyscgp9px0fp2xmv2jk5a5kxjlga0342',321,1798898282227126);
INSERT INTO holdings VALUES('artifacts','jyhlr1g9ryh3br80y4cq5amj90yqwr77',103,1798898282227127);
INSERT INTO holdings VALUES('artifacts','9i1x0p3jd45y6ciyj95yjy5g95aah92m',86,1798898282227128);
INSERT INTO holdings VALUES('artifacts','dpny69k6r69hyg02v9qy9nqp1v334il6',231,1798898282227129);
INSERT INTO holdings VALUES('artifacts','9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004',5,1798898282227131);
INSERT INTO holdings VALUES('artifacts','yncabnvb092mqyi3qaad9ailb3k3549a',0,1798898284444014);
INSERT INTO holdings VALUES('artifacts','2lk0h9hw2jdaqkp45q8qh9f9zfmx3hcv',966,1798898284444015);
INSERT INTO holdings VALUES('artifacts','fvr1abfwh8lxm2arkqv15n258vq95hpy',89,1798898284444016);
INSERT INTO holdings VALUES('artifacts','pjs80p4xc6nzzl2hwphl3q28dlbmavhj',367,1798898284444017);
INSERT INTO holdings VALUES('artifacts','hysh62idnj0hh9hc8srn0cc0cq3bjw37',302,1798898284444018);
INSERT INTO holdings VALUES('artifacts','vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc',231,1798898284444019);
INSERT INTO holdings VALUES('logs','1',5,1798898282227130);
INSERT INTO holdings VALUES('logs','6',287,1798898283032915);
CREATE TABLE lessons (
    pack BLOB NOT NULL
) STRICT;
INSERT INTO lessons VALUES(X'28b52ffd0448d52d00ba54400e235067a2074dc1bacafe7fd1827f201dfc04fd5cafd019478414219199f94798cccc981ade00e000d50053ca04b15cabc39d3fe723883397a57414c3cf24364a4c0c9f58863b9f2614145e265479a479661fb8867f65f940fefa797303ee3c2889217eb30fdc8988cf2cd7ba24e88c2f97f7812b2392300974f9a85d307770bf59905970186419b9c458bbeea2e14ee4676191cbdcc7803b5f328938f7813b3f91d07d0cde47c404005fc3e0eeee4606dc99783a136641ca5850967de0ce3f4404129965d545c36d9ca5e0e090bc52689e2928088b016191731fb8cd426322a1f3976b6570d73e70956796e506973289a73416e88c721fb8d329885226cc6587ab2cc96cdec03e013b95a460593597de7b06993805fbc04d34d160f9389a47340bc2f2711cf5adb61c4a4c4603bf5c6bb78c74a1869732d2852ed7aa1a526ab9f3a2e1269cb9ec70a9e22cc83e701f6b48f93e70277d04e214ec7380d037d8873741dc803b1133d2e57a1caf2c0565593e8e3f44a691236feb2de46dbda55c5ace944bebb96aa40e9159a4fc03961c6bad1c6bad9e5aa8115a8b947f70c0511249a05881b9039480438eda298798429e9c31f648940c80038922936820a5a3b4948e22936800c0d7e0e3a8705f09b00fd7451d863acbb2c3a5c817581aa690209565d9955f6eb801cf5db7e4ecadc6b5977b79f5524fa165879aa7c40a77c83de75e73b834160c6f14e87c1ae572ad4717cdcdddca92508726741638f3add66e75eba29911bc6b7fec315538f6eeeeee46ad1cbd465eb4017752e5134b62f96847f04a39236fee62197013b1392caf3f40e81b7cc318e2374c4181ce3f382407cb8701972a8f7cb30fdcf9346910966bede280468621670725993349386268b997107ba9116aaab5a7e55e42494458aedd1a52eea821e5702762c62e946b4c21a716223ee35c7aefc13528bffc527aefc1a54da4739fa3dbdbddd98001b5d65a9b62ca3557c4dc4abe924adda929a65caff6526a69298311732ba984966badad5942328906af1752cd759173d9e14eca249ed2b80f3c1c6bc85ffb5addcadf7befadd74bf9432aa16e061ff59d86c235fc9cef1c5e2fa4bae8a74862f8865976b8054b817dd80d03ee34340bf24d0181c4862ed7630728a456f302a5c5924badf573bd1aa1a20db868f9d80189adb550911aba05930b404de04dd050a3e5b5166b676da1a5d243ad6803aeef03f70f713acbb51ec6511df95acf2df722ade79d5c2be4eeaf0be4efade4587abed67a2c80dda8a1a53106d5cc881414a4242974700291a1219ba40312402010381ccac2188461903244198131c6888688042281d0cc8892b406812400b33100fa07904fccda0da3b3e9f07a01a223a6da3f8f39718d00504dccc878dfd26d2e9ef84e291ce2ae53902f915d7ce3306bfee19c77a7dd7eabe108f9257a18c50af0674cf41015a7dc974522f1aa5f3ad1c230cc22b6206f0838615c7551a86e1b0aae7c4e139a21180ea90c65ef8e0bb58f6600cd08197dbb3826dac953663661346a38e1623eb47736955ce7e7e16d2cab1b4ddc30ee226bf31583efd0ddf26d9bff279bf7c6333746ac391d2a1edde291627915f488a481c9378e3804917c5cad66470e45ce26fd44d169c740291280cae0b540b32d9a19a4fc4985f4d712c38ce1589f47ad353ff0c0be7967156749db8ef14ff07a8b4e95ae13384b2a21f22e2c5dcdaa9acbbd244e9b64ade2128a4c9a0526dd325b3f138c8fc9592bc3facbac3563cec87bfcd7c2f4601cf2d8035901e0e2af190cf08fe55abdac78b7e2536e407f2a0be02200794df986b8304f01d0001c29db3079cb816b03bc61fdffd3fd79d6fdb7b07f0cb17ff3d7fe25db81e252406bf82bc1723edaa2d6c7ca81fa50d76bc57485784c1f984dd96357dcad470f0f710f999ccac05559712a08f14859736503c8252bca4f5445d39f90633902c4dfc1022d3b2a00ab64110015081d3018d14c0c1cdee6500d70784a07e1d74a71ccbc8ee64b8012d46f4fa851bbbfb82db89a4e5663bd0af4774cbc');
CREATE TABLE readers (
    name     TEXT NOT NULL,
    reader   TEXT NOT NULL,
    given_by TEXT NOT NULL,
    PRIMARY KEY (name, reader, given_by)
) STRICT, WITHOUT ROWID;
INSERT INTO readers VALUES('2lk0h9hw2jdaqkp45q8qh9f9zfmx3hcv','project 1','');
INSERT INTO readers VALUES('9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004','project 1','');
INSERT INTO readers VALUES('9i1x0p3jd45y6ciyj95yjy5g95aah92m','project 2','dpny69k6r69hyg02v9qy9nqp1v334il6');
INSERT INTO readers VALUES('dpny69k6r69hyg02v9qy9nqp1v334il6','project 2','dpny69k6r69hyg02v9qy9nqp1v334il6');
INSERT INTO readers VALUES('fvr1abfwh8lxm2arkqv15n258vq95hpy','project 1','hysh62idnj0hh9hc8srn0cc0cq3bjw37');
INSERT INTO readers VALUES('hysh62idnj0hh9hc8srn0cc0cq3bjw37','project 1','hysh62idnj0hh9hc8srn0cc0cq3bjw37');
INSERT INTO readers VALUES('jyhlr1g9ryh3br80y4cq5amj90yqwr77','project 2','vyscgp9px0fp2xmv2jk5a5kxjlga0342');
INSERT INTO readers VALUES('pjs80p4xc6nzzl2hwphl3q28dlbmavhj','project 1','');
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
INSERT INTO sqlite_sequence VALUES('audit',13);
INSERT INTO sqlite_sequence VALUES('projects',2);
INSERT INTO sqlite_sequence VALUES('credentials',1);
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
