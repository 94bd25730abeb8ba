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
INSERT INTO _sqlx_migrations VALUES(1,'0001_initial','2027-01-02 07:48:34',1,X'6b9d8e8d3443605dbcfd86a89375460cac9ad5ba81cfced93a36cd61ecf5af7d90ced195cc9ecf9292fa7e674dc1bf17',6538288);
INSERT INTO _sqlx_migrations VALUES(2,'0002_targets_left_out','2027-01-02 07:48:34',1,X'90d4ee9ebd90030b3a243565813586fd090c7041bb5eff4b36b16482c35a7fd7bf9bc6f58addb006af9b9289d33d8aa4',1230782);
INSERT INTO _sqlx_migrations VALUES(3,'0003_upstream_paths','2027-01-02 07:48:34',1,X'435aea433f69abe4007d81c50211b015c6eccfcdedd905c20562b1ccce0b07094697f5d2dc0d0036ebc02301a0f0389b',1283086);
INSERT INTO _sqlx_migrations VALUES(4,'0004_request_keys','2027-01-02 07:48:34',1,X'd9e91f432e852a8f5b28548744675786f797a2a7649dfeb4c230509b54461114828ff31a79bf15840682ca114f51802b',1367974);
INSERT INTO _sqlx_migrations VALUES(5,'0005_readers','2027-01-02 07:48:34',1,X'3c36365b38263d6d08176828c385f7e38cb0773116e055eb3db219b6f91cc2c795b311267f4376ec00cb934aaf5dee7b',1527704);
INSERT INTO _sqlx_migrations VALUES(6,'0006_superusers_runs','2027-01-02 07:48:34',1,X'99f49d9f353c8829af7d042e4d04d2f2b4d23e9828414e9185b128ac8f31a2c93dc04db5c375b86fb4f6e59dc4000d86',906992);
INSERT INTO _sqlx_migrations VALUES(7,'0007_losses','2027-01-02 07:48:34',1,X'2671391f74e7b96507da5b6244188855541c909169a404e9efac06d168342a9135b4be0635d6f7a465e83999ae410341',952040);
INSERT INTO _sqlx_migrations VALUES(8,'0008_target_limits','2027-01-02 07:48:34',1,X'53870ac9df7ae03b3abb33275527c03572c752ee6973c1ab01c463ff5a8b267cb45576de0ce63f52bf2a8cb3325ad745',826150);
CREATE TABLE farm (
    identity     TEXT    NOT NULL,
    last_run     INTEGER NOT NULL,
    last_job     INTEGER NOT NULL,
    last_attempt INTEGER NOT NULL
) STRICT;
INSERT INTO farm VALUES('0fdc1e7427f48045',4,10,7);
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
INSERT INTO tokens VALUES(1,'dca8efe6d3f43df2b6619ff9fd79c392c18df36fbef450c1144a82ed8518ad0e','admin','superuser','[]',1,1798876114091944,NULL);
INSERT INTO tokens VALUES(2,'8f70f94685cb2a4f4a8ed6b9a9270c14bf46ee5e222a8a6b10906f16b9050cec','worker','worker','[]',0,1798876114093490,NULL);
INSERT INTO tokens VALUES(3,'94e28d326bb7087ec4ca17e6986a06c0e8a05e3e7414161a44ab75679caec4b0','dashboard','viewer','[]',0,1798876114485149,4952476114485149);
CREATE TABLE users (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    name       TEXT    NOT NULL UNIQUE,
    role       TEXT    NOT NULL,
    projects   TEXT    NOT NULL,
    created_at INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    password   TEXT    NOT NULL
) STRICT;
INSERT INTO users VALUES(1,'ann','member','["site"]',1798876114468286,1798876114468286,'$argon2id$v=19$m=19456,t=2,p=1$RAcWDJ1EvAZnlSYagYSC7g$Xtt5qcyQWXhQXTusDuXh6FVsK13Wji0BkwyXNURrx9Q');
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
INSERT INTO credentials VALUES(1,'36ef906d4566ab0d60266c7c26f9cc7a43d201ad36f128e85166b7ee80d67b2e','old','2715f7db0203a678685b13a65ab0149b',0);
CREATE TABLE audit (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    done_at  INTEGER NOT NULL,
    actor    TEXT    NOT NULL,
    identity TEXT,
    action   TEXT    NOT NULL,
    subject  TEXT    NOT NULL,
    detail   TEXT    NOT NULL
) STRICT;
INSERT INTO audit VALUES(1,1798876114092327,'tally',NULL,'create_token','token 1','admin: superuser');
INSERT INTO audit VALUES(2,1798876114093608,'tally',NULL,'create_token','token 2','worker: worker');
INSERT INTO audit VALUES(3,1798876114139707,'admin','{"token":1}','submit','run 1','in site');
INSERT INTO audit VALUES(4,1798876114252509,'worker','{"token":2}','enrol_worker','worker old','ledger 2715f7db0203a678685b13a65ab0149b');
INSERT INTO audit VALUES(5,1798876114347809,'admin','{"token":1}','submit','run 2','in default');
INSERT INTO audit VALUES(6,1798876114468286,'admin','{"token":1}','create_user','user ann','member of site');
INSERT INTO audit VALUES(7,1798876114485353,'admin','{"token":1}','create_token','token 3','dashboard: viewer');
INSERT INTO audit VALUES(8,1798876114489900,'admin','{"token":1}','set_config','setting effort.budget','set, from 0.2 to 0.5');
INSERT INTO audit VALUES(9,1798876114493652,'admin','{"token":1}','set_resource','resource licence','set, from nothing to 2');
INSERT INTO audit VALUES(10,1798876114497064,'admin','{"token":1}','reserve','reservation 1','1 of licence for site until 2099-01-01T00:00:00.000000Z');
INSERT INTO audit VALUES(11,1798876114500701,'admin','{"token":1}','submit','run 3','in default');
INSERT INTO audit VALUES(12,1798876114509578,'admin','{"token":1}','start_task','run 4','site/ci');
CREATE TABLE workers (
    id                 INTEGER PRIMARY KEY,
    name               TEXT    NOT NULL,
    info               TEXT    NOT NULL,
    memory_total_bytes INTEGER,
    seen_at            INTEGER NOT NULL,
    standing           TEXT    NOT NULL
) STRICT;
INSERT INTO workers VALUES(1,'old','{"name":"old","ledger":"2715f7db0203a678685b13a65ab0149b","version":"0.1.0","slots":2,"systems":["x86_64-linux","i686-linux","x86_64-v1-linux","x86_64-v2-linux","x86_64-v3-linux"],"features":["benchmark","big-parallel","kvm","nixos-test"],"mandatory_features":[],"runs_commands":true,"nix":"2.8.0","can_fetch":true,"cpu_score":848.0}',8589934592,1798876114258323,'{"admission":"active","note":null,"projects":{},"resources":{},"doubts":[],"last_grant":[1,1],"process":[1,3619124726]}');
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
, request_key TEXT, request_hash TEXT) STRICT;
INSERT INTO runs VALUES(1,1,'nightly','admin',1798876114139672,'{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}',0,0,'failed',0,0,0,'{"sponsor":{"token":1},"by_superuser":true}',1798876114282881,'{"blocked":0,"queued":0,"running":0,"succeeded":1,"failed":1,"skipped":1,"cancelled":0}','4e28c2add002f64f78c3c41da89da34dedaf25ceea0792839f92a10434747b02','ea5c7ec3ae60eebab0bc1fed870d8cd05a47dbc2e94dff6d65908fc965e9b811');
INSERT INTO runs VALUES(2,2,NULL,'admin',1798876114347767,'{"build_request":true,"attached":true,"fail_fast":true,"timeout":null,"max_silence":null}',0,0,'succeeded',0,0,0,'{"sponsor":{"token":1},"by_superuser":true}',1798876114413878,'{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}','ef42ec822867733b99aa1b48e428303a55ef1e59774c5b378b41541e84ac89a3','0f032c1abdb7765bb483c1c07bc22bac21dbe88511a4ffd0f8eed7a9030fed7e');
INSERT INTO runs VALUES(3,2,NULL,'admin',1798876114500664,'{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}',0,0,'running',0,0,0,'{"sponsor":{"token":1},"by_superuser":true}',NULL,'{"blocked":1,"queued":1,"running":1,"succeeded":0,"failed":0,"skipped":0,"cancelled":0}','5961aa3cca508dfe8770fd31bf5d140b7c2deebf35c03040b2d030e2a9b8b80d','e0dad5341b03706626b5b65f1e21cb242e5f1170e79c95d5125c1c2c778b15ba');
INSERT INTO runs VALUES(4,1,'ci','admin',1798876114509558,'{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}',1,0,'succeeded',0,0,0,'{"sponsor":{"token":1}}',1798876114694786,'{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}','00272ae5cf1f8545a28d81fc63f4111d6591da7ca9b24ce7da8f0d4c401ddaaf','1e304e690ff8daa8342202b14059b56c45943d0178aa6cc65013c6942ab7cb7f');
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
INSERT INTO jobs VALUES(1,1,1,'make','build',NULL,NULL,'succeeded',0,1798876114139672,1798876114278083,1,1,NULL,'{"outputs":[{"path":"out","digest":"9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004","bytes":5}]}','[]','{"name":"make","package":"make","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","echo made > out; echo said"],"outputs":["out"]}}}');
INSERT INTO jobs VALUES(2,1,1,'fail','build',NULL,NULL,'failed',0,1798876114278083,1798876114282881,1,1,1,'{"failures":1,"failed_on":[1],"message":"exited with status 2","released_by":1}','[1]','{"name":"fail","package":"fail","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","exit 2"]}}}');
INSERT INTO jobs VALUES(3,1,1,'skip','build',NULL,NULL,'skipped',0,NULL,1798876114282881,0,NULL,NULL,'{"message":"it depends on fail (job 2), which failed"}','[2]','{"name":"skip","package":"skip","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO jobs VALUES(4,2,2,'place','build','dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv','x86_64-linux','succeeded',0,1798876114347767,1798876114386445,1,1,NULL,'{"produced":{"outputs":{"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place":128}},"indirect":true}','[]','{"name":"place","package":"place","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","outputs":{"out":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"},"max_silence":7200.0}}}');
INSERT INTO jobs VALUES(5,2,2,'hello','build','vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv','x86_64-linux','succeeded',0,1798876114386445,1798876114413878,1,1,4,'{"produced":{"outputs":{"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello":136}},"released_by":4}','[4]','{"name":"hello","package":"hello","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv","outputs":{"out":"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello"},"inputs":["/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"],"max_silence":7200.0}}}');
INSERT INTO jobs VALUES(6,3,2,'running','build',NULL,NULL,'running',0,1798876114500664,NULL,1,1,NULL,'{}','[]','{"name":"running","package":"running","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","sleep 100"]}}}');
INSERT INTO jobs VALUES(7,3,2,'blocked','build',NULL,NULL,'blocked',0,NULL,NULL,0,NULL,NULL,'{}','[6]','{"name":"blocked","package":"blocked","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO jobs VALUES(8,3,2,'queued','build',NULL,NULL,'queued',0,1798876114500664,NULL,0,NULL,NULL,'{}','[]','{"name":"queued","package":"queued","requirements":{"ability":"commands","features":["gpu"],"cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO jobs VALUES(9,4,1,'evaluate','evaluation',NULL,NULL,'succeeded',0,1798876114509558,1798876114673692,1,1,NULL,'{"produced":{"source":{"locked":"path:/nix/store/hd8d3yfigfhn171fgzjv139xmyhn0ylm-source?narHash=sha256-5bkhZUR2J2k%2Fmf5KVeT4W%2Bx2LihGbA5uTIq1ablkIaA%3D","paths":["/nix/store/hd8d3yfigfhn171fgzjv139xmyhn0ylm-source","/nix/store/pjs80p4xc6nzzl2hwphl3q28dlbmavhj-source"]}}}','[]','{"name":"evaluate","package":"ci","requirements":{"ability":"fetches","cores":1},"memory_bytes":0,"timeout":3600.0,"retries":0,"work":{"evaluation":{"fetch":{"flake":"path:/srv/flakes/site","allowed_paths":["/srv/flakes"]},"patterns":["checks.*"],"attribute_timeout":600.0,"evaluator_bytes":4294967296}}}');
INSERT INTO jobs VALUES(10,4,1,'page','build','hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv','x86_64-linux','succeeded',0,1798876114671227,1798876114694786,1,1,NULL,'{"produced":{"outputs":{"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page":120}},"target_limits":[[4,{"timeout":600.0}]]}','[]','{"name":"page","package":"page","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":600.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv","outputs":{"out":"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page"},"inputs":["/nix/store/yncabnvb092mqyi3qaad9ailb3k3549a-font"],"max_silence":7200.0}}}');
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
INSERT INTO attempts VALUES(1,1,1,1,1798876114258323,0,1798876114278083,'succeeded','{"project":1,"kind":"build","history":"1/make","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.118651,"missing_bytes":0,"missing_paths":0,"cpu_score":848.0}','{"at":"2027-01-02T07:48:34.278083Z","outcome":"succeeded","exit_code":0,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000051397,"secs":0.001040172},"build_secs":0.001102955,"cpu_secs":0.000776005,"peak_bytes":8597504,"disk":{"bytes":5,"paths":1,"offset_secs":0.00255701,"secs":0.000397426},"upload":{"bytes":5,"paths":1,"offset_secs":0.002954617,"secs":0.009793765}},"output_bytes":5,"outputs":1,"neighbours":0.0}');
INSERT INTO attempts VALUES(2,2,1,1,1798876114279617,0,1798876114282881,'failed','{"project":1,"kind":"build","history":"1/fail","cores":1,"predicted_bytes":8597504,"predicted_secs":0.001102955,"is_guess":true,"waited_secs":0.001534,"missing_bytes":0,"missing_paths":0,"cpu_score":848.0}','{"at":"2027-01-02T07:48:34.282881Z","outcome":"failed","message":"exited with status 2","exit_code":2,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000035463,"secs":0.000502976},"build_secs":0.001167242,"cpu_secs":0.000976576,"peak_bytes":8593408},"output_bytes":0,"outputs":0,"neighbours":0.0}');
INSERT INTO attempts VALUES(3,4,1,1,1798876114347767,0,1798876114386445,'succeeded','{"project":2,"kind":"build","history":"nix/place\tx86_64-linux","cores":1,"predicted_bytes":8595456,"predicted_secs":0.001102955,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":848.0,"limits":{"timeout":36000.0,"max_silence":7200.0}}','{"at":"2027-01-02T07:48:34.386445Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.00009324,"secs":0.013360962},"build_secs":0.008063828,"cpu_secs":0.007198495000000001,"peak_bytes":4620288,"upload":{"bytes":128,"paths":1,"offset_secs":0.021910059,"secs":0.014647703}},"output_bytes":128,"outputs":1,"neighbours":0.0}');
INSERT INTO attempts VALUES(4,5,1,1,1798876114402430,0,1798876114413878,'succeeded','{"project":2,"kind":"build","history":"nix/hello\tx86_64-linux","cores":1,"predicted_bytes":7270400,"predicted_secs":0.004583391500000001,"is_guess":true,"waited_secs":0.015985,"missing_bytes":0,"missing_paths":0,"cpu_score":848.0,"limits":{"timeout":36000.0,"max_silence":7200.0}}','{"at":"2027-01-02T07:48:34.413878Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000043787,"secs":0.001018779},"build_secs":0.007614103,"cpu_secs":0.007297424,"peak_bytes":4608000,"upload":{"bytes":136,"paths":1,"offset_secs":0.008821607,"secs":0.00107927}},"output_bytes":136,"outputs":1,"neighbours":0.0}');
INSERT INTO attempts VALUES(5,6,1,1,1798876114500664,0,NULL,NULL,'{"project":2,"kind":"build","history":"2/running","cores":1,"predicted_bytes":6604800,"predicted_secs":0.007614103,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":848.0}',NULL);
INSERT INTO attempts VALUES(6,9,1,1,1798876114509558,0,1798876114673692,'succeeded','{"project":1,"kind":"evaluation","history":"1/ci","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.0,"missing_bytes":null,"missing_paths":null,"cpu_score":848.0,"limits":{"timeout":3600.0}}','{"at":"2027-01-02T07:48:34.673692Z","outcome":"succeeded","measured":{"fetch_secs":0.055933025,"build_secs":0.076817364,"cpu_secs":0.12276640500000001,"peak_bytes":38146048,"upload":{"bytes":2848,"paths":2,"offset_secs":0.069245544,"secs":0.00160463}},"output_bytes":0,"outputs":0,"neighbours":0.0}');
INSERT INTO attempts VALUES(7,10,1,1,1798876114675918,0,1798876114694786,'succeeded','{"project":1,"kind":"build","history":"nix/page\tx86_64-linux","cores":1,"predicted_bytes":6604800,"predicted_secs":0.18791946712,"is_guess":true,"waited_secs":0.004691,"missing_bytes":120,"missing_paths":1,"cpu_score":848.0,"limits":{"timeout":600.0,"max_silence":7200.0}}','{"at":"2027-01-02T07:48:34.694786Z","outcome":"succeeded","measured":{"prefetch":{"bytes":120,"paths":1,"offset_secs":0.000041922,"secs":0.008447224},"build_secs":0.007484718,"cpu_secs":0.006757513,"peak_bytes":4882432,"upload":{"bytes":120,"paths":1,"offset_secs":0.016156619,"secs":0.001181625}},"output_bytes":120,"outputs":1,"neighbours":0.9999999999999996}');
CREATE TABLE decisions (
    first_attempt INTEGER PRIMARY KEY,
    last_attempt  INTEGER NOT NULL,
    made_at       INTEGER NOT NULL,
    pack          BLOB    NOT NULL
) STRICT;
INSERT INTO decisions VALUES(1,1,1798876114258323,X'28b52ffd604302550e00a61e5a24306b9d03c048b562fb5c5c78f7d75bea6d47d67c980c4708e4c436fbba07143484c112024e004f004d003abd66815beebc53253e6b1024d1da427187dab2cfbe531f8ad867569277defde17950526787a0bcfb5cc7948fb3272889c22892c4a2386671018d913404d21001494beede7a86b837356db7de0af3ec5a386f3f341c872e75e640f0558d2bb8b3e3d106841a9d5d963bf7548a9fe55bee7b7645f95a67d57a303d82b911479d0c04e9e91d5887b9fd1461a77c780d5816f45384b3b6b032d8e931a0ed8cbb5351cfd956b3dda5a73772a23eb7ae0542556789e2ce2d213b904a181f127216428f2df77da236c767b9b79498d2c867cd890b414f3a5b5070a72a87e7c658cdb365a8917b53eb386b0e0a00d7b57075b4d0519245a3284bd314c8b248120992c4a7d223b5528d213ee6379d218a05832089e6b69f3eceee0ec5e780de2d05776ec886b36b774649a35894a661140cd496ed3c4c39edd4719fb9544b304b2620208268893dc6d530ddd0737e8cacb2994a62f5ce31ee032bbb94e8c9a8208149927936d59891dc66cf36945ca359c36d4c5677ee3354d079316641d404d9371394e3aa9cc185392f9047fccae1a41665e90611d263ba19e46d0c2acb52');
INSERT INTO decisions VALUES(2,2,1798876114279617,X'28b52ffd60ec0275100046a26323204d55073020f6824117af247a1596da30a03e183b04c486a4ff1fc3ba65020908664457005a005800c93b439301471101726f14bb0a9c7aaf4cf7a95fcdb183b144f20e6dcffe3ad36d6c003b749a95e9df239c084de9eb109a7fa7cca0b3f17505454b38057228c96394a76008080b682c408130e4efbd5fc87b4b1177efa90fd2af8ae1953ba2a1612c4b5fcdc27b6538db0041bbf8aa2014a786a62b7d2d8b43586bac3a5c4fbdf3572567eca553ef411409282faa5c8a90f038cd030c41b9e326309d4e65832f76b03a0bbe10c70ed67113be9c7387734bf0e9951c64ac35466d4930ad1dec75dc462397a3af4493a62f2479af3da1dac09d906c4cd83004e3577bafd43b3b72bbca48bdf77caab4b27eb1463284f1f962587897a6a6529672a25f5ca15dbcb7c48c2f852d0ab730010055c5502d186a96a6241024e19244716c399ad264dcc7f9fa5292a53106b9e336befe0e6564c0786ae1bd36cc87af8a992e10b7288973ccc240dbb39b083aa396ec5096d8c128cc7b3349ce174fb4df1fa779d1c8754e558ddc1831202082e7c8f101a607824a84876ee8e4cd08896a0320112fb99c7e9b226a9712f06458d0ab04592ca63c268ebdfda97d319020da003f032d38982146b3117b70cc05e210d3e6839ce12bb946735f5de681122aeb79b1b2d0ab138eaf503054e0bdd59e22d8780b8e80147768410ef13b87945b24956b0123cb6e4a0a');
INSERT INTO decisions VALUES(3,3,1798876114347767,X'28b52ffd60ee026d100046616124306d9c0330007bd9562fdb48de87742353225decf85907948d88f6ff1afe60444670291c5500580055001165c0d24378b8577a3d051ed14f960bcdafd65aa2b586d147dbb1bfce72211bc08ea4e264797d84f3a2387dfd89e2f5921f3242beaeb0502c16cc9260166530ba60080a0b4858c04261caf5bd5f8bbe2789bbf7914cd31a863ef2ab62f8e48e68b8c7f2f4e516f4f3e16c238ad6f1553dd1a31a2d77fa6a9aa6b02461d3e1f9889ebf2a185fafa47a0fa44720d931e14a8404c8691e6008c9fd36816574261b3096cc58f0c512acdf262c7a0e0fd43b35c037e7931aa531a66009a6fd16e2e0b2f4a54826ea4b59f4b36334ddb3318290f8388e9ef795e86744cf0edc9ef045f41da1392d9c5fcc417e9e077d312ce827ca4dc91052f28b67b40e7d4ffcf85234010055c5503938728aa22d0bd35893300a454914f81672be7a32f5c0d2adeb1ff81e5f8cfe798f2ce867233a7c55ccd2a1b486595a63348c683bb68b90516ac88ee48925180c43efa8c9f9624ab61e729a1d0eaef348e5e0be352020420221b91e470404d1080fdde5d5b68b11a836f000818d267c0f9cff8721f47958d0ab04592ea66acc1c793b54fb6422513403dc0cb6e080261acd46dc0165178c4d8c971132c357738dc0bd3599175aa8acf362c842ef4c38b842c95081f75ad929088dbb7604a8c8ab05b9e8c11bda04aa1a261fe0d0536da4315f3749a8824a01');
INSERT INTO decisions VALUES(4,4,1798876114402430,X'28b52ffd602c0335110046a36624206d9d03710833d9f86971e50593de52ff06c547a286ac8898d8b6349b21d4000143b0085a005d005a000904390c3b5396013f1ac2c4bd8fd651e011f6c8701bf1d93850a29a68d8a9edd7cf335cc806b004ad17199e3d426ad4ab9e9fa87776c80ef820cf2b28d32cda240dc39e86291461d1004503148b2e67ef7d36ec5d3db87b1f098b824df079313c72472c22c772f58c16d8a343da05452de3794d54b3160db77a2aea2810c33c4ea351e2f8083b3f2ff75a2fb47a0f1e8d003223ba8508090da97980212077db04864f8a6cf0d4445595f80a9e900325da6d139e0e040591db36357aab06d7626c0f454249a8369a28ebb690c82d3f9e09a5b29e0bc31efb51319af6510ef2a688a9a93d15f6186167c96d47d722ecfd1ab15a179f1a399ea6d678322cb0575614213b67c127476a19ec5db1e3a9daa82200d7c57031988a94074a288ac651e8c22809756d1bd2b3235b0f0ca3741ec85126eeb690e7d927d71c4f877d6a8f2cb0c7c573785ecc90b1404ec340d0e33cd4f6eb2802be473b9620579a3ccdc31e5995f4640b367b436a66446ea547ae3620200222906eee06470458db082479abb4d91b49d436f001015909178e92d3fb14a16188f83c2c0857823e175331a697bc8dac7d45238185068a3370f3073ec46836e20e60bba06d62c8e4cb0b427ef82aae51dcab9779b587ca0a2fc62c3c7942f6151c879ad4178e777383205c0e3b1370a14f17c8a207ded02660d5307f208bc36a74cb6e5c0a');
INSERT INTO decisions VALUES(5,5,1798876114500664,X'28b52ffd60d702f50f00d6206023204d55073020f6824137a2e67be95b92be4ad811a48171fe1f0cec6982aa0102866011550057005400d3014730e1e1de08761d38e55e992e54bf90a649348d92b8c7edd95f67ba8d0d60874eb332bd7b8403e394befec47977ca0c3a1b5f5f68cbc298926889639a136009080b38588000c290bbf77e29ee2d45dcbda7025f8c318d2d8b7be857d5f0ca1da1788c65e9eb31b85786b38a1877f1553d114e8aa62b7d25ec68c722c0aac3f5943b7f5572c25e3af52244b080f2a2caa5090a90d34cc010941bae02d3e9543ea8d3e08b2558c355e01872e103f54a0e12d60a230569ac252cc15cc36d3cb91c7d2d87347d21897bed19eb7b7646d998cfe3f8c0afc3bd52eeecc8ed2a21e5de13aad2cafac59ee4e781d0570383bb34bd4a59ca897e718dbb706f8919010055d550b5a5499863c1f1214b9324ad61cad116043910091772bebeeefe48c8f85adc1f788ac1bd2ae6c357c54c1748a3b4a469188589dbb35f049d514b76284b2cc134c6fd4d92f3c5136d77c8695e3cb9cea9ea0531202082e8c8f5cb4db70d13096a2b0968023fa86090108dfc3f0cb1cf0305bd20c8e2622ac6cc91b73db54f0612451be067b0050734c46836e20e90bf600c31fe8c901fbe926b24f7d3649e27a1b2ca8b99859e9f707885f25041ef9d728ae0c6573802aa98a305b988df399cd2a24c7a244262f0e5460c8a5b52');
INSERT INTO decisions VALUES(6,6,1798876114509558,X'28b52ffd603d03451100f6e16224306bac03c0880ac929d7a8c3182a480a1c7474d733d30cc130e01fb8d7a452d010064b08560057005900fd3681e164c0d24388b8577a5d054eb557a6dba85f0cc158a3b4c36dd95f67ba8f0d6047275999befdc13d28e7d72328df4ed941e5e3eb0a0fc32418835894f62ccd6108090b40588093b0e4edbd5f4d7b4f89bbf7540bed73822ae51827fac5152ea3bd273bbe587be57e584011fdaa14701df80b6ab866c617daabc3ed02c2657c55547b6dbab33aaea7daf9ab8af2f5d2a9f7407a049419352e454868b8e60176a0dc6f13984a57d9a0ca82ee54c5d8b3b0a6712c4f85210bd2382c826f5a40715fd4e89d0cc1105fad4f5a94c449faed038acbd297c318823586f81a644e5f89d25e5bc20a452b617cc8e80b69af543bbbb85de3a3da5b36eadc58bf1814398a5ee34b110055a5a8180c21e4493488b3300e4b14a461487cdb705f95d7a7f6283ec757a23d7a0bd9f055292a46e564fad5ee454ce7a985f6ca4c194982599444e2611eb82d1b7aa0526289e9c88ef264886779daa169ba2f9e68b74371033e202042e29cc13b4704d063840377d5659b1f04ca0d0a8f800008eeb3835a1e3ba6f639f0e18c55998107bbefa516fdc680909281460893646160c285b908b07be7c6be0d24e34c190d8ab504085112ede65208e19bb9243662236cc76e14d3655ddd8bc9181b0d58c529a154ad773d3c42053a87213df43f45e67504324f351360618d0be4227ee730428b32e9a1080733fb0b729b10d066a4');
INSERT INTO decisions VALUES(7,7,1798876114675918,X'28b52ffd60f3036d1400c6687524306bac0351d00ac931425c9d3a5410154870b6ce9fc98724cd087b2a7c4229680883250468006b006b000c6175127cb5c621ace5227cb9d620102e493c47540137e401c4bd0dd935e08ff8ca7417f52b810c61ec25f1d1f6ecaf335dc722f8a1d4ac4c1ffff0c8684e5f87a2f978ca0c3a1d5f4f681a5c988728496c94c8b003c7108d2118c7dce37bbf98f89e1adcbd7f0495fb21e130962767d13badd729e140cbd46186a5b3eb15e22be3d94414ade2ab728d79af6990615024a9c4d7a277fa6210dcc4433b23c931a1a63b7db9c63c0536c8340d61f1f5e1fa473c7f55d294bd94ea3568c801ca8a2a2d3d40583ccd02ec40b9e522309d4fe582af95f212a6358f89d68117c792042e0b43587c9a154d69cf9156420c92ac553612b6c0e75ccb7538d272e38b4192af4dd4974be26bcfa8b6f8fa88e747daae927cc4f75cd469a5fac51c8921482ebe1614e227caa9942589a25f5ca355c4f7c48c2fc61a85bd1721fa552d3c0055b550b9079344816c69ca73ae2938725a035f639485612e698f3549eee2f96aae7d35f8140671cb757c3d1e9224e38bb578482666c357b550313a27a6fd4888e9f487427c65a60a07172581b0599a687bb6f34067831b4b4bfc509e18d2284dbc434dcf1753b4e39f3f0248a83191310c1145a888668141a5580d200222700cd91e11203c6a95928a24a9b41d35305114e897fea6c7e90170c4844b92114be8fc6ea6099cec209cf0589c829ae37109eddcdbc9d6911d16a7c0f81a0551cc4a5b8a888839f980ee812ee2bbe5069153056725540f301409e2234dde9a10a69c09c9c8e05feda1a01b5da8e13e551fd17412fbf4fbd5adf6db370c3aa050ad9438c4607965058236f9d3ae9b5ac604cc1dafc852b7bd1484971917405a562f55');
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
INSERT INTO rollups VALUES('project',60,1798876080000000,1,0,'',4,0.12487600000000000088,0.11865100000000000646,1,0.20602599999999998692,0.1312764990000000187,6551120.7321600001306,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',60,1798876080000000,2,0,'',3,0.015984999999999999209,0.015984999999999999209,0,0.050125999999999996947,0.014495919000000001206,231455.88326399997459,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',900,1798875900000000,1,0,'',4,0.12487600000000000088,0.11865100000000000646,1,0.20602599999999998692,0.1312764990000000187,6551120.7321600001306,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',900,1798875900000000,2,0,'',3,0.015984999999999999209,0.015984999999999999209,0,0.050125999999999996947,0.014495919000000001206,231455.88326399997459,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',7200,1798869600000000,1,0,'',4,0.12487600000000000088,0.11865100000000000646,1,0.20602599999999998692,0.1312764990000000187,6551120.7321600001306,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',7200,1798869600000000,2,0,'',3,0.015984999999999999209,0.015984999999999999209,0,0.050125999999999996947,0.014495919000000001206,231455.88326399997459,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',86400,1798848000000000,1,0,'',4,0.12487600000000000088,0.11865100000000000646,1,0.20602599999999998692,0.1312764990000000187,6551120.7321600001306,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',86400,1798848000000000,2,0,'',3,0.015984999999999999209,0.015984999999999999209,0,0.050125999999999996947,0.014495919000000001206,231455.88326399997459,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('task',86400,1798848000000000,1,0,'ci',0,0.0,0.0,0,0.183001999999999998,0.12952391800000001564,6353185.1694080000744,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('task',86400,1798848000000000,1,0,'nightly',0,0.0,0.0,1,0.023023999999999999327,0.0017525810000000000173,197935.56275199999799,1,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('worker',86400,1798848000000000,1,1,'',0,0.0,0.0,1,0.20602599999999998692,0.1312764990000000187,6551120.7321600001306,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('worker',86400,1798848000000000,2,1,'',0,0.0,0.0,0,0.050125999999999996947,0.014495919000000001206,231455.88326399997459,2,0,0,0,0,0,0,0,0);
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
INSERT INTO paths VALUES('hd8d3yfigfhn171fgzjv139xmyhn0ylm','{"path":"/nix/store/hd8d3yfigfhn171fgzjv139xmyhn0ylm-source","nar_hash":"e5b92165447627693f99fe4a55e4f85bec762e28466c0e6e4c8ab569b96421a0","nar_bytes":2200,"ca":"fixed:r:sha256:1811cjwnkdca9ip0wv2650p7dv2vz3j5ajpyk4znj9vn8ijj3fg5"}','983539ca04cc4c05b3248583474454450674dcb113b68acb362a5485e95cd995',966,NULL,X'28b52ffd609807e51d0006339c3c50699b0e303333333333333333c94d29a9e12022effbb27fff2c7d12faf63a106d67c594a3962a6ab01ea0e2f53ff6a24ad947d886d902392c00403b8d009d007d00b425e720e724e730c935337598e4ea523cdd0607c2e171b24f5e33d3f73ccfe48ae1591a482fd1fbcac880824b2560547090615abd3a63cb78551eef88f3519065f4de943599f8b8b4f1e9b52f4d5f7cac71edb93dd912a05128afcb520014cf878e38df62a0ac3270f6dc06d13694dbb234524d406badad66d3eda13d9a436b0d32b11cd1b25038d111671b10876f68f5bf9685473c68780800e1f0646e2df4e21a4512b594bb3ac9497a3908ca3229af29b995152823e480f372508649aef6a599d141999b2e1819201534178459a30b1514281c891332240f2891a4823240d1d0600d0b8381820a4ac684ec04828a08b4aa939c5561030aa7839ce4c085c482224201a1b08850449ce4b6e10248028120b0b8b8486001911cb5b18a1447e80aa5c324c7d58c0eda2baf729b7205fe73ad9e085cca6b9ef2ab68359cd017ff77b047d1b99af14de76a52fe5f5a8ae7a58dff77a6dfe9958e24394f032f87afd0faca5855f193638d1c4b5f3bbef742b93a35e1a119e105622c2c4fc98b339c2e05597e66e0d7021d51c2239c08e76d28b854c27fadfe8c5f5a77693fc3b43a54b712a9a52ef5adb5d65a7b1c3267f2fccef39e27fb64ab84d5278ae7e39bc53cfe78dd4bc20cda0d9b9962126f7a33d3dfc19c199d09b5ce64abdccfb5fad1b94f5fcda637fe289a5ec9ad4ff64925f7f11ed711e78bb25dda98849bfe649bc560128f5a69b3984b1b8f57daad400333d30dbc8e74ad19a7efd2cede44d2eb4d97f492125628b460597aab078097a871a93366864446a4202948d21870021132a2ea1268e3c11e6410912445a5f5bbce01104b35ce692769d92a57ad3dc6e08d205d915e8f38f81b5bba136cd0486d310feb95f97dc9856927113d51642a081b42934da341bb6dddd73d88a3ac0d090821019d317462a140dfdee460e45e1877e061bf9d30ce9fefe715025a0251b97c4f1318d56f4d9c5342c9b63b50dd28383a12a4868de72fddc207041cdbf073d0c581e1421821713c19287f60ba5c7cd33d49c498adb0892da4ebb324d77a8aee06394bec9a12641315bbc01760043e764b3b8c8f82939a632f026981ef2ff4d540f025e042e491bfeb8a2deae19b0cefdbf0f053535f6d1d9ddc955331fff0b760de8c35bff6905326f227f72a0d54ef2b67ff5988330d7d5bf419619d997996ff8e3796de2866a6d5f905d96b634e0ed8bd4cb2e3dab55f20e754c6a2a821158c65065007',NULL,0);
INSERT INTO paths VALUES('pjs80p4xc6nzzl2hwphl3q28dlbmavhj','{"path":"/nix/store/pjs80p4xc6nzzl2hwphl3q28dlbmavhj-source","nar_hash":"7b59d52390053a15e85d723e779e3f20ae153e2da8210e59fec9cbba94b5c0e8","nar_bytes":648,"ca":"fixed:r:sha256:1s60nnabmjy9zrchw8d85lz1bbi07yg7fgkjbpl1afh5j0ixanbv"}','d4fdc56765aebe1f49c446f7bf9078e1ba863a167c08e458221f31fb424db4ad',367,NULL,X'28b52ffd6088012d0b00b6d64424306d9c03c5a3acc54223a1683254f95d786a606060373952adeee1ac54d060f6e5eeb1033e003a00370011d4d1bbe488cddbfc188182fa448f8503cce38048e3c542f4699c72f32a0155015fb3858d51054a29b55045ab0095a00094520cc94e3487414d228dd54191e337581989b83d49034382e110c92f77dbb1227e7583eb70bb94707ead75a2c165de58f8dc1b0d35c8e21beb94bf7c21eadefbbc21f1e5b1036c1d76e9dcbea64bcf8e1ec21fde34b8f1cf619bcfe6d7e4f2e6d77c2928caa7af8827db240ff1e5f101f52b9da8707328f9e57099a705000ad3d7b4b0c0f8f28edebad60bed7597ae289f9a5f2321bc95e5731f0aed43a1357d25370aa84cd2c0701854959e1bc1ce2753c7d42d2224210033010077c0f11051abb68d208530ecc1ed10251782842a63feb59662b19173dc08b0216368da0e119c044e829389790100b09418902fc80e1cb304006e8a010606038181c0c06060608401b401',NULL,0);
INSERT INTO paths VALUES('vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc','{"path":"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv","nar_hash":"3b6262ad5462fd78af70f019eeca1e85fc9f41630743d90c289a05a550baa5c6","nar_bytes":376,"ca":"text:sha256:1ql4n9g2q12n8g84780f4z5i3rzjxcpv3n7rqjfpgaym4fbmfwj6"}','ee51a9086bad6343ff2421fc2b1b70d24a70d07d4bef4f16708413d2c848b389',231,'{"path":"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv","outputs":{"out":"/nix/store/yncabnvb092mqyi3qaad9ailb3k3549a-font"},"system":"x86_64-linux","package":"font","allows_substitutes":true,"hash_modulo":"4672579723d5ab779dc4f9d8b12febf2e711cb270ea043d04356042c5eb284e2"}',X'28b52ffd607800ed0600228e2d23306d9c030d345ac277938df990e8f0ae0b0318614774f4b1992dd0e2650410f6ea4801b66d9b3187bdb15356f24b99b2ebb7d1de97b2b80bc94dcf57a3cee7040d100684e1e24a0446d05e0f6df2461f49e5b947b99e9a9e939284c241b140bd5187fdfaebe7838ca431098505627924d798456b8ec5558e460273f03cded3a057291be1940ae59e72fd9ce057b3f6e1e23604c8f9763e0899c0b149d3c3460fd8f64654d3025e06b08d90ecc345506c09e59e0b020e00535b4061af41b2cefb6407b341f8afca60d1ef2142966074301018180c0c8c308036',NULL,0);
INSERT INTO paths VALUES('hysh62idnj0hh9hc8srn0cc0cq3bjw37','{"path":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv","nar_hash":"c84d0b79af4101b9b2bdff8f7b400a18db1e3b8ef0e3723887aa6d647bcfbc34","nar_bytes":480,"references":["/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv"],"ca":"text:sha256:0nim4r9mq8c3v6s7sn9fl85i9zprgvsfi1064i9473kwhipdl18w"}','a890b49d5c157e99c4318c27af82a9a5b0416d2f6059edb5a72af603e6f9f9db',302,'{"path":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv","outputs":{"out":"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page"},"inputs":{"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv":["out"]},"system":"x86_64-linux","package":"page","allows_substitutes":true,"hash_modulo":"fc8a5e80956e811bfe43e27c6b68b09efdee28ca2dfaa8edf51d9e638c725843"}',X'28b52ffd60e000250900c6523d223069cc03e082108a45da727b8bd213460423d29d5f6377b32dae0f880c866f7e6b0a32003500340018a2498ab4b7cdaa768e8b57d69830314ba3a515c4035c7f6652ac2cc0cc1cadcd72003b066066c311af9ca0fa8726291304d48c14283554d6c5c2a29857522cd6758e3fafdbbbbda3f4d6b15913d35c17c1249431dc6b513fa1b489981622f8867a2324d6ca06f052f810dd0cfb507b43f168c77bc2102a21d2de5a46e53c9683c201a1b53f8e3fef71bc6f4d18585a45078425f510cd854b7103ccccccfcf83dafa968b10d6be7cf5f7b47ea693b7f3526a6cc603bc70b0c04e39b8551160a9cf29bc4ffa5c8eda292e6201100bb6b10a775de117bb0d584ffc2fc198e00dae31ab1d00f413340f048847cc0406020303018181861006d',NULL,0);
INSERT INTO paths VALUES('yncabnvb092mqyi3qaad9ailb3k3549a','{"path":"/nix/store/yncabnvb092mqyi3qaad9ailb3k3549a-font","nar_hash":"8c968bfdcdf76c26b105727c36b0b7dcc49253ef68472ba0c9b2a0ab225ee88d","nar_bytes":120,"deriver":"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv","signatures":["fonts-1:0YQhRaLfP9x1i4IocgVP0keWjL7xX48v7TDjjZFTZ3+Neq64y/KWZrbCW3jmozjDMeriaaiMTnB3GpoA/e5mAw=="]}','',0,NULL,NULL,'{"upstream":"http://127.0.0.1:32863","file":"nar/09xqpvvlvb2vzm76d5hk5lhriwnqynh34vd7giwfay6r73ll7b1q.nar.xz","compression":"xz"}',0);
INSERT INTO paths VALUES('fvr1abfwh8lxm2arkqv15n258vq95hpy','{"path":"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page","nar_hash":"8c968bfdcdf76c26b105727c36b0b7dcc49253ef68472ba0c9b2a0ab225ee88d","nar_bytes":120,"deriver":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv"}','451666b311c3b220940ba2d35c15e90c1c09e45dcd45bcd651d1698a4cfe36ae',89,NULL,X'28b52ffd207885020042840e16904d63f0ad2c51e10a48daefeeaeb1cd7f0370f39f02ff3f5228a8d716dae66d3a6c625d0db49c3efcdf33edc1c7c09fa88b9061ba9484b911080053d8050c040602038181c1c0c008036803',NULL,0);
CREATE TABLE holdings (
    shelf   TEXT    NOT NULL,
    name    TEXT    NOT NULL,
    bytes   INTEGER NOT NULL,
    used_at INTEGER NOT NULL,
    PRIMARY KEY (shelf, name)
) STRICT, WITHOUT ROWID;
INSERT INTO holdings VALUES('artifacts','9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004',5,1798876114269071);
INSERT INTO holdings VALUES('artifacts','9i1x0p3jd45y6ciyj95yjy5g95aah92m',86,1798876115722015);
INSERT INTO holdings VALUES('artifacts','yncabnvb092mqyi3qaad9ailb3k3549a',0,1798876115722016);
INSERT INTO holdings VALUES('artifacts','vyscgp9px0fp2xmv2jk5a5kxjlga0342',321,1798876115722017);
INSERT INTO holdings VALUES('artifacts','dpny69k6r69hyg02v9qy9nqp1v334il6',231,1798876115722018);
INSERT INTO holdings VALUES('artifacts','pjs80p4xc6nzzl2hwphl3q28dlbmavhj',367,1798876115722019);
INSERT INTO holdings VALUES('artifacts','fvr1abfwh8lxm2arkqv15n258vq95hpy',89,1798876115722020);
INSERT INTO holdings VALUES('artifacts','jyhlr1g9ryh3br80y4cq5amj90yqwr77',103,1798876115722021);
INSERT INTO holdings VALUES('artifacts','hysh62idnj0hh9hc8srn0cc0cq3bjw37',302,1798876115722022);
INSERT INTO holdings VALUES('artifacts','vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc',231,1798876115722023);
INSERT INTO holdings VALUES('artifacts','hd8d3yfigfhn171fgzjv139xmyhn0ylm',966,1798876115722024);
INSERT INTO holdings VALUES('logs','1',5,1798876114277580);
INSERT INTO holdings VALUES('logs','6',289,1798876114670715);
CREATE TABLE lessons (
    pack BLOB NOT NULL
) STRICT;
INSERT INTO lessons VALUES(X'28b52ffd0448152d00da54340e235067a2074dc1bacafe7fd1823f541319027aae57e88c23255c219199f94798cccc981ae100de00d6006fa7940962b9567f3be39c11419cb92ca5a31ce24c60a3c0e41013cb6f67a409864294095522d244669fb7871895e543f56a6ebdf1761a28c901c6669fb7130123b35ceb92a01346b9bccf5b09918449a0cb47ede2d5bf8dcd82cc82c320cb6b39d4eedd45bf9d489c85452e731fe3ed8c9249c0b9cfdb191309ddc7e08d089800e06b18dcddddc8783b1391ce845990121694659fb7331a4004029965d545bf6d9cc570609044a5d044a6a0202c078445ce7dde360b858984ceb85c2b7bbbf679ab4466596e6f29938894c2029d50eef3763a062865c25cf6b7ca92cc261ad827cb6ab5e49c3bc8c431ecf336d1c082e5e36822a25910968fe3a88aa5e6cf9a8406e272ad2d215de8214a09e942976b5da853726b75d16f13ce5cf6b7547116649fb78d35a47c9fb7934604e218f63940682cd8873741dc783b1113d2e57a1c51590acab27c1cd100328d1c2585fe5152e81f39d63a21a59e396f069059a48c072c75f777777fa776e5ac2d52c683038e924802c50aec0f50028f1cfda3464c3dfac4fa23022503e040a2c8041648e928fdadd2b74adf2a49e928328105007c0d3e8efa362a01f6e1baa8c3506759f6b71489059686292448655976252e77df5462cda15ecdd062ae71ede55e46cd5bf5f2522dfd42857267eddf357f4b61e1108d029d9142b95cebd14533772b4b421d9ad06970a642a829f5dd45332388ff8cb1e45d3827f76e49a12eda783ba912134b62f9e827884a39236fee62196f13b031585ef100a1b12036cc01c6863114e88c0706c9c1f261bca54a4462b3cfdb1969d2202cd7dac501850c6be4cc4049e64c128b31a7de25e4edec5b7953deeb5d42094458aecf1a52eebc21e56f2762c22e5062dec9d342c0c8b0969c736f0f4a5c6e2839e7ded206d2b9cfd1eddecec6dba92486b5d65a5f2977aedfd8a7eefe66aa1b6a4ab92f7729fd524b197cd47fd488b1a5965bdfd82795d072ad5531949a2b6b8eebb37fefa2173997fdeda44c22520af779c7515152e85f75bf6ac69efd236f4c3977edbd9bc14765cd79171d29921c62c32cfb5bc352601f76c3783b7d9fb787664162534020b0a1cbf5d801ec9b722c21e7a83f2df70b356b54b4f1d6978f1df0ed93ab42a5f7eab516809ac09ba0a146cbbfdc62ed953bb790f7eaa28db7689fb7d1004e67b9d6c338aa2377ab31d7da7b7baba6502bc45cb3943c350b80d6a88125310a2122192928484952e8700291211adba40312401040207194643906a390320619638c32918c880412cdd04419e68116846b65f07011c3f7602753ba778bbdb206510abed28a8ed813428acfb3357b8048feb4f87962d7252574c255978bbefed4b29be640fd66ee91a69ac0d2d44e97a944da56f4a6197de758b45f0184d3be046530a69af393a99ba5de36ea05e0285c16136d35aed0d4ed3330098b28e303ada6f7130e460426a3c00536e8969db525141afb9a2fad2d1f9cb0f4a8405b17fb79db39dce1d952fd7f360fc56fd21899e64554bc838b80b5f2caeacf6bf08b48281fa7c2a18be463e79b19011439b9d9cf413006ef6e0b3813529a81fb9740e87e6d8059eeb1564741d693d40379f1fada9a8dda76dbf30954b7e8b275dd52952ba7ae01ccd25162aae6c421892693ac11cc45d291661948b735959f89928fc9191bc0e8cbacc1584176dd280fd50ee8be01516ff560048a96b29695ece2a322ae9a6b790583a7e8c5b4c4797e110e959332d0007362f94e3e71a4da2076abf67fdcf7f3edefb6fe58ae3fc46b7948a9f6e255b80ccef360691865504b692503f5c72e9189e963ef3110601a191d93c2d4787871d0bbcacb59367cf54f366a4013a96fae6501f1a3b2caf55fe62326870bb863bc3acbc357ffc88c7bd2b103c08806d0e346385e47f11571fd65281fc65e47ba71914ec6d7efc94fd603e2d3e4bf882aa8da435655b40af1470e89');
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
INSERT INTO readers VALUES('hd8d3yfigfhn171fgzjv139xmyhn0ylm','project 1','');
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
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('tokens',3);
INSERT INTO sqlite_sequence VALUES('audit',12);
INSERT INTO sqlite_sequence VALUES('projects',2);
INSERT INTO sqlite_sequence VALUES('credentials',1);
INSERT INTO sqlite_sequence VALUES('users',1);
CREATE INDEX passes_by_expiry ON passes (expires_at);
CREATE INDEX passes_by_holder ON passes (holder);
CREATE UNIQUE INDEX credentials_in_force ON credentials (worker) WHERE removed = 0;
CREATE INDEX audit_by_actor ON audit (actor, id);
CREATE INDEX audit_by_action ON audit (action, id);
CREATE INDEX audit_by_subject ON audit (subject, id);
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
COMMIT;
