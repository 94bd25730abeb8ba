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
INSERT INTO _sqlx_migrations VALUES(1,'0001_initial','2027-01-01 11:48:10',1,X'6b9d8e8d3443605dbcfd86a89375460cac9ad5ba81cfced93a36cd61ecf5af7d90ced195cc9ecf9292fa7e674dc1bf17',5298668);
INSERT INTO _sqlx_migrations VALUES(2,'0002_targets_left_out','2027-01-01 11:48:10',1,X'90d4ee9ebd90030b3a243565813586fd090c7041bb5eff4b36b16482c35a7fd7bf9bc6f58addb006af9b9289d33d8aa4',2337214);
INSERT INTO _sqlx_migrations VALUES(3,'0003_upstream_paths','2027-01-01 11:48:10',1,X'435aea433f69abe4007d81c50211b015c6eccfcdedd905c20562b1ccce0b07094697f5d2dc0d0036ebc02301a0f0389b',2681527);
INSERT INTO _sqlx_migrations VALUES(4,'0004_request_keys','2027-01-01 11:48:10',1,X'd9e91f432e852a8f5b28548744675786f797a2a7649dfeb4c230509b54461114828ff31a79bf15840682ca114f51802b',2557282);
CREATE TABLE farm (
    identity     TEXT    NOT NULL,
    last_run     INTEGER NOT NULL,
    last_job     INTEGER NOT NULL,
    last_attempt INTEGER NOT NULL
) STRICT;
INSERT INTO farm VALUES('92d6a7b26b12ef1f',0,0,0);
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
INSERT INTO tokens VALUES(1,'81ce301cfd486865b1ae115925fe3a817f71d309438fc861b5fda46b3f47e5a9','admin','superuser','[]',1,1798804090994771,NULL);
INSERT INTO tokens VALUES(2,'8d6213290349148b898aa22b1434481ead06ffd05a2a1f3a064ecc646e05059b','worker','worker','[]',0,1798804090997009,NULL);
INSERT INTO tokens VALUES(3,'0a27a61a2fd866c0d0310a1b51b974fec0459d5c44718e829f00cbd53ecd8858','dashboard','viewer','[]',0,1798804091418542,4952404091418542);
CREATE TABLE users (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    name       TEXT    NOT NULL UNIQUE,
    role       TEXT    NOT NULL,
    projects   TEXT    NOT NULL,
    created_at INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    password   TEXT    NOT NULL
) STRICT;
INSERT INTO users VALUES(1,'ann','member','["site"]',1798804091405657,1798804091405657,'$argon2id$v=19$m=19456,t=2,p=1$0Va1NVyg7VCSYG8L1PEKWg$w7d5rluDNmqf/HOAd9AYA5+EecfK/IfokQXCsR0lNY8');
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
INSERT INTO credentials VALUES(1,'d8cfa6115436fad1615b5f45cb4a939919869522f47b07ab7e5f35d5c1b73748','old','82227a5bc3daea8464e7e43ab39d6d43',0);
CREATE TABLE audit (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    done_at  INTEGER NOT NULL,
    actor    TEXT    NOT NULL,
    identity TEXT,
    action   TEXT    NOT NULL,
    subject  TEXT    NOT NULL,
    detail   TEXT    NOT NULL
) STRICT;
INSERT INTO audit VALUES(1,1798804090995444,'tally',NULL,'create_token','token 1','admin: superuser');
INSERT INTO audit VALUES(2,1798804090997206,'tally',NULL,'create_token','token 2','worker: worker');
INSERT INTO audit VALUES(3,1798804091035071,'admin','{"token":1}','submit','run 1','in site');
INSERT INTO audit VALUES(4,1798804091124835,'worker','{"token":2}','enrol_worker','worker old','ledger 82227a5bc3daea8464e7e43ab39d6d43');
INSERT INTO audit VALUES(5,1798804091252914,'admin','{"token":1}','submit','run 2','in default');
INSERT INTO audit VALUES(6,1798804091405657,'admin','{"token":1}','create_user','user ann','member of site');
INSERT INTO audit VALUES(7,1798804091419081,'admin','{"token":1}','create_token','token 3','dashboard: viewer');
INSERT INTO audit VALUES(8,1798804091430016,'admin','{"token":1}','set_config','setting effort.budget','set, from 0.2 to 0.5');
INSERT INTO audit VALUES(9,1798804091444311,'admin','{"token":1}','set_resource','resource licence','set, from nothing to 2');
INSERT INTO audit VALUES(10,1798804091457801,'admin','{"token":1}','reserve','reservation 1','1 of licence for site until 2099-01-01T00:00:00.000000Z');
INSERT INTO audit VALUES(11,1798804091471494,'admin','{"token":1}','submit','run 3','in default');
INSERT INTO audit VALUES(12,1798804091487810,'admin','{"token":1}','start_task','run 4','site/ci');
CREATE TABLE workers (
    id                 INTEGER PRIMARY KEY,
    name               TEXT    NOT NULL,
    info               TEXT    NOT NULL,
    memory_total_bytes INTEGER,
    seen_at            INTEGER NOT NULL,
    standing           TEXT    NOT NULL
) STRICT;
INSERT INTO workers VALUES(1,'old','{"name":"old","ledger":"82227a5bc3daea8464e7e43ab39d6d43","version":"0.1.0","slots":2,"systems":["x86_64-linux","i686-linux","x86_64-v1-linux","x86_64-v2-linux","x86_64-v3-linux"],"features":["benchmark","big-parallel","kvm","nixos-test"],"mandatory_features":[],"runs_commands":true,"nix":"2.8.0","can_fetch":true,"cpu_score":738.0}',8589934592,1798804091128367,'{"admission":"active","note":null,"projects":{},"resources":{},"doubts":[],"last_grant":[1,1],"process":[1,2752591666]}');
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
INSERT INTO runs VALUES(1,1,'nightly','admin',1798804091034941,'{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}',0,0,'failed',0,0,0,'{"sponsor":{"token":1}}',1798804091158451,'{"blocked":0,"queued":0,"running":0,"succeeded":1,"failed":1,"skipped":1,"cancelled":0}','c0fdce7c658fa30f347d0f537ce7f9fd816efc8c542730f5d6ae937ff3688967','ea5c7ec3ae60eebab0bc1fed870d8cd05a47dbc2e94dff6d65908fc965e9b811');
INSERT INTO runs VALUES(2,2,NULL,'admin',1798804091252741,'{"build_request":true,"attached":true,"fail_fast":true,"timeout":null,"max_silence":null}',0,0,'succeeded',0,0,0,'{"sponsor":{"token":1}}',1798804091360639,'{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}','ab95eed3c2494a5143ba696bf416d59d61cd8b9988abd463cd4d06bc2255fa40','a45ca8814707a752275d2066360b7ef84e700f0753f7a5e87e9292810a6fbff7');
INSERT INTO runs VALUES(3,2,NULL,'admin',1798804091471362,'{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}',0,0,'running',0,0,0,'{"sponsor":{"token":1}}',NULL,'{"blocked":1,"queued":1,"running":1,"succeeded":0,"failed":0,"skipped":0,"cancelled":0}','8a05fb51377573a56569a6c271f97a78ede42122cfbf2991182082e121a3babb','e0dad5341b03706626b5b65f1e21cb242e5f1170e79c95d5125c1c2c778b15ba');
INSERT INTO runs VALUES(4,1,'ci','admin',1798804091487663,'{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}',1,0,'succeeded',0,0,0,'{"sponsor":{"token":1}}',1798804091767093,'{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}','a77c8dcce541d59c6d43bcb00ea647773ed7128696a8d3550465d6e6d3cbe324','1e304e690ff8daa8342202b14059b56c45943d0178aa6cc65013c6942ab7cb7f');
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
INSERT INTO jobs VALUES(1,1,1,'make','build',NULL,NULL,'succeeded',0,1798804091034941,1798804091144922,1,1,NULL,'{"outputs":[{"path":"out","digest":"9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004","bytes":5}]}','[]','{"name":"make","package":"make","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","echo made > out; echo said"],"outputs":["out"]}}}');
INSERT INTO jobs VALUES(2,1,1,'fail','build',NULL,NULL,'failed',0,1798804091144922,1798804091158451,1,1,1,'{"failures":1,"failed_on":[1],"message":"exited with status 2","released_by":1}','[1]','{"name":"fail","package":"fail","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","exit 2"]}}}');
INSERT INTO jobs VALUES(3,1,1,'skip','build',NULL,NULL,'skipped',0,NULL,1798804091158451,0,NULL,NULL,'{"message":"it depends on fail (job 2), which failed"}','[2]','{"name":"skip","package":"skip","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO jobs VALUES(4,2,2,'place','build','dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv','x86_64-linux','succeeded',0,1798804091252741,1798804091303711,1,1,NULL,'{"produced":{"outputs":{"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place":128}},"indirect":true}','[]','{"name":"place","package":"place","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","outputs":{"out":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"},"max_silence":7200.0}}}');
INSERT INTO jobs VALUES(5,2,2,'hello','build','26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv','x86_64-linux','succeeded',0,1798804091303711,1798804091360639,1,1,4,'{"produced":{"outputs":{"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello":136}},"released_by":4}','[4]','{"name":"hello","package":"hello","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv","outputs":{"out":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello"},"inputs":["/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"],"max_silence":7200.0}}}');
INSERT INTO jobs VALUES(6,3,2,'running','build',NULL,NULL,'running',0,1798804091471362,NULL,1,1,NULL,'{}','[]','{"name":"running","package":"running","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","sleep 100"]}}}');
INSERT INTO jobs VALUES(7,3,2,'blocked','build',NULL,NULL,'blocked',0,NULL,NULL,0,NULL,NULL,'{}','[6]','{"name":"blocked","package":"blocked","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO jobs VALUES(8,3,2,'queued','build',NULL,NULL,'queued',0,1798804091471362,NULL,0,NULL,NULL,'{}','[]','{"name":"queued","package":"queued","requirements":{"ability":"commands","features":["gpu"],"cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO jobs VALUES(9,4,1,'evaluate','evaluation',NULL,NULL,'succeeded',0,1798804091487663,1798804091721746,1,1,NULL,'{"produced":{"source":{"locked":"path:/nix/store/vxpm42r41xpi581p8dzlcy4clbrq3a0m-source?narHash=sha256-4ZGJgWWZ5zWJjlMt2Sdblk8M2lg1FuuG2hSQ%2BJtKtyc%3D","paths":["/nix/store/kdymspylw8fgxa5m6y5hx66fd6x71bx1-source","/nix/store/vxpm42r41xpi581p8dzlcy4clbrq3a0m-source"]}}}','[]','{"name":"evaluate","package":"ci","requirements":{"ability":"fetches","cores":1},"memory_bytes":0,"timeout":3600.0,"retries":0,"work":{"evaluation":{"fetch":{"flake":"path:/srv/flakes/site","allowed_paths":["/srv/flakes"]},"patterns":["checks.*"],"attribute_timeout":600.0,"evaluator_bytes":4294967296}}}');
INSERT INTO jobs VALUES(10,4,1,'page','build','cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv','x86_64-linux','succeeded',0,1798804091715778,1798804091767093,1,1,NULL,'{"produced":{"outputs":{"/nix/store/fhv74r91xx0s2hy828ndllv5v1hnp6k0-page":120}}}','[]','{"name":"page","package":"page","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv","outputs":{"out":"/nix/store/fhv74r91xx0s2hy828ndllv5v1hnp6k0-page"},"inputs":["/nix/store/87lww3zbi26hv8176pp1z284dhzrnbpp-tool"],"max_silence":7200.0}}}');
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
INSERT INTO attempts VALUES(1,1,1,1,1798804091128367,0,1798804091144922,'succeeded','{"project":1,"kind":"build","history":"1/make","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.093426,"missing_bytes":0,"missing_paths":0,"cpu_score":738.0}','{"at":"2027-01-01T11:48:11.144922Z","outcome":"succeeded","exit_code":0,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000248286,"secs":0.000414668},"build_secs":0.00207963,"cpu_secs":0.001452,"peak_bytes":16584704,"disk":{"bytes":5,"paths":1,"offset_secs":0.003845542,"secs":0.000539044},"upload":{"bytes":5,"paths":1,"offset_secs":0.004384766,"secs":0.004542417}},"output_bytes":5,"outputs":1,"neighbours":0.0}');
INSERT INTO attempts VALUES(2,2,1,1,1798804091149777,0,1798804091158451,'failed','{"project":1,"kind":"build","history":"1/fail","cores":1,"predicted_bytes":16584704,"predicted_secs":0.00207963,"is_guess":true,"waited_secs":0.004855,"missing_bytes":0,"missing_paths":0,"cpu_score":738.0}','{"at":"2027-01-01T11:48:11.158451Z","outcome":"failed","message":"exited with status 2","exit_code":2,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000129128,"secs":0.000817834},"build_secs":0.001750113,"cpu_secs":0.001259728,"peak_bytes":16584704},"output_bytes":0,"outputs":0,"neighbours":2.220446049250313e-16}');
INSERT INTO attempts VALUES(3,4,1,1,1798804091252741,0,1798804091303711,'succeeded','{"project":2,"kind":"build","history":"nix/place\tx86_64-linux","cores":1,"predicted_bytes":16584704,"predicted_secs":0.00207963,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":738.0}','{"at":"2027-01-01T11:48:11.303711Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000404523,"secs":0.025838137},"build_secs":0.0116187,"cpu_secs":0.008852485,"peak_bytes":4591616,"upload":{"bytes":128,"paths":1,"offset_secs":0.038365215,"secs":0.005585467}},"output_bytes":128,"outputs":1,"neighbours":0.0}');
INSERT INTO attempts VALUES(4,5,1,1,1798804091332896,0,1798804091360639,'succeeded','{"project":2,"kind":"build","history":"nix/hello\tx86_64-linux","cores":1,"predicted_bytes":12587008,"predicted_secs":0.006849164999999999,"is_guess":true,"waited_secs":0.029185,"missing_bytes":0,"missing_paths":0,"cpu_score":738.0}','{"at":"2027-01-01T11:48:11.360639Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000214735,"secs":0.004197638},"build_secs":0.009361054,"cpu_secs":0.008517656999999998,"peak_bytes":4616192,"upload":{"bytes":136,"paths":1,"offset_secs":0.014190639,"secs":0.004995347}},"output_bytes":136,"outputs":1,"neighbours":2.220446049250313e-16}');
INSERT INTO attempts VALUES(5,6,1,1,1798804091471362,507904,NULL,NULL,'{"project":2,"kind":"build","history":"2/running","cores":1,"predicted_bytes":10594304,"predicted_secs":0.009361054,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":738.0}',NULL);
INSERT INTO attempts VALUES(6,9,1,1,1798804091487663,26714112,1798804091721746,'succeeded','{"project":1,"kind":"evaluation","history":"1/ci","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.0,"missing_bytes":null,"missing_paths":null,"cpu_score":738.0}','{"at":"2027-01-01T11:48:11.721746Z","outcome":"succeeded","measured":{"fetch_secs":0.082133758,"build_secs":0.099411886,"cpu_secs":0.157593675,"peak_bytes":36540416,"upload":{"bytes":2832,"paths":2,"offset_secs":0.103901267,"secs":0.005218189}},"output_bytes":0,"outputs":0,"neighbours":2.220446049250313e-16}');
INSERT INTO attempts VALUES(7,10,1,1,1798804091727891,0,1798804091767093,'succeeded','{"project":1,"kind":"build","history":"nix/page\tx86_64-linux","cores":1,"predicted_bytes":10594304,"predicted_secs":0.18973629615999998,"is_guess":true,"waited_secs":0.012113,"missing_bytes":120,"missing_paths":1,"cpu_score":738.0}','{"at":"2027-01-01T11:48:11.767093Z","outcome":"succeeded","measured":{"prefetch":{"bytes":120,"paths":1,"offset_secs":0.000131607,"secs":0.020397757},"build_secs":0.008839556,"cpu_secs":0.008066865,"peak_bytes":4673536,"upload":{"bytes":120,"paths":1,"offset_secs":0.029674136,"secs":0.004885914}},"output_bytes":120,"outputs":1,"neighbours":0.9999999999999993}');
CREATE TABLE decisions (
    first_attempt INTEGER PRIMARY KEY,
    last_attempt  INTEGER NOT NULL,
    made_at       INTEGER NOT NULL,
    pack          BLOB    NOT NULL
) STRICT;
INSERT INTO decisions VALUES(1,1,1798804091128367,X'28b52ffd604302550e00b6dd5724308b380745686d62b749461c6d547e9322b557181f15075a0554d1bf870075b0304871084c004c004b001c70aa9d772ac45f8c8321185b30ed505bf6d777ea440febe62479e7db1bdc8352faba03e5dbe74aa69c7cfd80b1601a8b825094d64834457928eca0b0036361cbdb5bbf94f696a2edd65301125de9ab71e09b2247686789d30884fa7c55543bf75489ddf2a9f6fdaaa27cad736a3588dec0dc87a3ce070472bd02cb30b79f42764ac75bf0c5108c25413f857c2d9c0a367a0f675ba3d701aef769a2ba53d54291a6af8569e796901b47258c13e9340b9dc754fbbaa8cdf151ed2d219634f2176be23ace83be1210daa5a9e1b9314ef36b19ead3ded24abe5873e6579570de6e88340100559550f5b3b05130898539104c62894f2107b54a4c213ee6177d2d96c4f6d3c9d7db9df824ce3b85d0ce11b9f055edce677128128cc3d150349a8629a38d3aae9b2b31448361b43793e4be769add0e0529203042e220b11ec6554c721924b2537e1f5961b30a08d1702c3d738cd3c04a2e25f0645450e0094cf01a1967538d19c96df66c43816b146b388dc9e6ce7d0915345e4c59103d41e6cd04e7b82267c0c2dc17c8237ecfe174c354015056724c3f83c42e06450829');
INSERT INTO decisions VALUES(2,2,1798804091149777,X'28b52ffd60eb0275100056616123304d9d03c1106672f3db7f74b646b6c4ccba7ddec77480866d6a9d43386ce060a8010e5500590055003c59064c3d84887ba9d753e00df7c972a579751ae4606c49dca7edd8d7b35cc6063024ad3859de3d027a53acae8fa67877c90b1919d72b300ce328ed68cd358a6b0da1b180c60218842177efbd22ee5d51dcbd6f0417c3277744c3b358aeaecf82fb5c40db304dabb85ed1f4ac86965b5d93c56118c226c4f30d77be5e30be5e69f51e508f40b262c295080912d43cc01092fb6d02cb084d36b8b283cd58706d0e72b07e9b706d1ce7709c44e21e733e0a5112871dccf55bc60397a9ebd22aeb8a24eeb3e3349f68e30419317a788adeb5b9cf863b43707bc2d770ef28cd6ae1bcb20772143de9cab0e05e59cf940ca125af3ca755b877c58babc218a5492ccd45f21a00d7c57029787a90a5b1e5409606df4ad0955d1389466111f75bc6f5ee117c8be8bdb1e03e1be2c3f562960ac4492889e33489e68990916ac890e48a1d4dc2b83f56055dd992ed2e41cd8a072ef4c6f5c07d91d45b39c01735202042021d393e460f0441e4615f8097d3cd96018172fbaae470003125ede36f5340ed52829e0c0bbe4860d7aeb65c4c69cc1b7bdb53fb622a412403db0c5a1940638d661347603f307603e39fe91e5706fb0a5ca3b8a726f33e0bd515bc5859d8b10945ae401ceacb2fb5ed1316bc4526a085bb2f9047fc9643ea1649e55a6064d98d4b01');
INSERT INTO decisions VALUES(3,3,1798804091252741,X'28b52ffd60ed024d100086605f24306d9c0335007bd9562fdb48de87742353225decf85907946e043e3602594a444670291c5200560053001c3d04877ba3d753e0947eb2dc677e2d0c93609885a287b6637f9de54636801b39c5c9f2fa88e64151faba03c5eb2543648c7c5da1298d6491245ad345d1d6101a0b682ca091b0e4fade2f85bea588bbf754eac8af8ae1933bc2e120cbd2975bd04f48b30e08dac757e5406f72b45ce94bc1601a2c61b3e1794acf5f158caf574ebd07d12390fc98702542c2d3340f3084e47e9bc03236930d186b33167cb104ebb7090a3d439341f3450ba634466109a6fd36e2e072f4c568d2f49528f4b323349db3118291e838869cf7d5f493d27303b7277c94bee333a585f38b39c88ef39e2f8605bd34b92919c2497ef184f6a16f89215f0a6b28cb82d1020055c550256c61b407436e61b404be7d9aaf9e3c3db074eb7a073ec897a277dea905fd744487af8a593e1266a1281866592c2e42c6a8213792259658140dbd9ba4e68b27d9faa7697e38b8cda9cac17dced32b35c0370337202042229d5c0f420304d1c843ba00e6c4ebdb2e20506de011021b4ff81eb8ff0f43e8f360c1d710e8d5d5168b291c1387dc06e53e999528c2c026c3d60da82146b3117730c90564897164a4fcf0555ca3b8af2ef3400dd5755eec2cecfc840257200ef5e3b7cada8720b8eb4cc0853c5d208b1e78439b4045c3f401163dd9460af3e52609551829');
INSERT INTO decisions VALUES(4,4,1798804091332896,X'28b52ffd602e031d110076a26424206d9d03710833d9f8397c70cd22b3d4bf41f191a8212b2226b6d9fd67083540c0102c0258005b0059008ce2ce9365c0d44388b8977a3d05fe709f2c579ad76551208d2516f7693bf6f52cd7b1010c492b4e96778f80de14abeba329de5d724346c7f50a09a749140569cd358b6b0da1b180c60214094beede7b5ddcbba2b87bff08f27a317c72472c9ec672757d16dc6703dac5342de37a45d3b3162db7ba3a4ba2394b936013e2f9873b5f2f185fafb47a0fa847209931e14a8404096a1e6008c9fd36816584261b5c19c2186b33165c1ba3405abf4db82a8e83384e5b35c037e7a3149650240a4398ebb78e072e53d744abac6ba2b8cf8ed37ca28d1374c4e8e1297ad7e63e1fee0cc1ed09dfc3bda334ab85f3ca1ec851f4a42bc3827b653d53328496bcf29c96e1de1537ae0d638a86499a8b0200d7c57035b6348cc1d3b334acc1b71274edc9d603cb4799a63949c4fdd671bd7b045fe3cab847ef8f05f7b9880ed78b593212875914c76998e68990916ac890e48a218da2707fac0abab225db5d829a190f5ce88feb81fb22a90338202002429c33770742035a6b94645f00ce89846d3810a86df00302b2122e1c45a7fb3461c310fa3c2e987302e7ba1aa462aa638291dbcada67e4125964a040066f7cf0138d6623f620d617b8278656067c23e587afe41a81fb7532cfd6a1bac68b9985a74ec87205e750d3fac2fe428e24941b61e70c2ef4f90259f4f00ddd04ac1be61ec8e1b01eddb21b9602');
INSERT INTO decisions VALUES(5,5,1798804091471362,X'28b52ffd60d902c50f00b61f5d24206dac03300806c933d2acc7bc0a9182164dae31e00851238616c0bd26a81a206008160151005400500009907b9fd875e0527b65ba4dbd620c936018256977b6675f9de93e36801f8d6665faf688179d095d1d3af3ed941d743eaebe802c09135024186b0b45632c81ad00b602049085bcbdf74a696fe8e1eebd14905e4d0dafdc110ce75886ae1c437b75bc6538ce36ae26e8c488d174a12b85b2d89230ab3eae97daf96a9233f6d2a817e18905941b552e4d50685e33014350eeb80a4ce7ab7c50a7c1d54aac8eabc04e74c04f0ccbb260c94aacd6711f4e2e3f570b83a22b2469af3d9deae04e473e2674ecc078c5daabd4ce4f6e5719a5f69e4d8556d6abe52443189bab068676287295b29411bde2ea6ca3bd21765c2956a26094c55a00d3d4302d888234d8718b8521326ef3aeaede0e65745c2ded305e6268af8cf9703531d306c2288a846116cac245d0f9b4e447195a894522d0ee22e85d7144bbbd79cd0d27f75d9a9cdc089b5ec841c65ae3a30433202042021d393e981b6ecfa420b50073a2f46d03102837a0106804a06108fa3c2c0823815ebbfa7231a53177ec6d50ed9ba984910c7033e08a831a6b341b7107c95d4036315e46ca0c5fcd3502f7d464de67a1bace8b210bbd33e1c8158a4305df3bf529c28dafe0085031470b7211bf7238d1a284f44884f4e0eb460c8aeb52');
INSERT INTO decisions VALUES(6,6,1798804091487663,X'28b52ffd60400345110046216124308b380745686db1b05c2b923f20bf4989de7b14e7120b92d7157dbdc68452d010064b08550055005700091c4d062c3984877b25d753e0947eb25c687eb104630c451f6dc3fe3acb8d2c829b9ce06479fd4373118c5f7f2278bd64888491af2b280c4600b324924499459304216188842102144c717def1743df51e2ee3d1553f27b93fce219ed43df91215f4c3fb91f1cce23bfaa46b40efce540adf9f105fd84b47544d13ebe2a4a3f5b6e9c8de7293d7f550fba5e39f51e488e40f263be950809506b1e6007c9ed3681256c930d262c68b7010964392e0b963094863d919b1cce5bf740bd9125189e9bd3490aa559168a761b71deb2f4d5309660caf01c2389d39742d1cf86d1749e85d18bc0e72bd14f4acfed6dcfe7287d4368c67df38b398f9fc7415f8d057d9c9c0055d5a812b630ecc191b3302c796ea1f635797dd23fcf41be1afde31cb0e1ab6a544cc2c8f2ab9b7b58c6530bfac92c1fcd62519a865930ce8384124b8b7edc244796609400bd33c5f6c5936cbdf3b69daa16a62ccd820541202042e298c13b4203d66df4802e807372c7364011a836383402032018500e6e3ad60cedf7e2d319b3920011b20fa616ffc28020a5b1007cf71226006dd75c1aa074a16e02ecdeb9d16f03cb385343a3422d09429445b98f24211c339fd6466c84edf88d62bc5caa7b3119639301ab382594aaf5ae8757a840c961680cfd4f917d1da1cc53ce045058f3053211bf7318b54599f49008c799dd0bb24d0868eb52');
INSERT INTO decisions VALUES(7,7,1798804091727891,X'28b52ffd60fb030d140046277123206baa0e7398837b4b22c60693de52ef83c63b30d00011592436c3c0d5d2028410a034650067006600045f0dd21cec4646f86aee786f49e05ba20a7a8a07505f9ee2b5016fc0dbae1cd9af26590ec698045ee23befd7bb328311fd546adaae877f78a234e9d721691ebef6a24ec6d713da730dd21cad41a7c0d60e1a4334866810861cfef257037fe9d4f7f21b0196261c88bb3acdc0755e7b0578bb78382149acf8aa98c63c65499ac720295289afe832fd6a10ede0219e92644ce856a65feebdf7ded298873049f35c3b18bc7ddabe01df5f959cf172a52e1b4c71a0b6c24aae0708d1735ba01d6adfc8085de763bbe08b1dcccecf6dc5c21a93389223c420a3b571521245411a7223331cc93d7d31c8c8344a7d2109bcbd53b20dde36e0fb917cad8c0df83b234b59da2fe6c886a0187d2d28c053cab1b5a5a4ea575b8915f097f6e24b6189f216d62054bfaa85dbbe0f0967c14d9de8325d0f0055b5503946d192a338262347cf5743da57d21ad2a0be91195f8787645c7cb1060fc5c46cf8aa162a5627ed7a9f0875a56f28c0dbeeaa40dea224efb9c5390f754e3d2d57f6539bb2c3250dbc43d1e7aba97ae19f372ac6b9d694f7247668b73449d210c70e06034ba84191410c11468868666141a9d52002421c23bb0311203c6a193aa349cab503b0ec1bbd42e3831bf9fa60fb02dd00c438294c60472ba1ae78cf0028fa10251f8a2ef675d8267c1756d3213dcf9d986179628c7a52c66258db92233204ca09b42a6c283e5f66a1ec5530a932d46e1145004306c7e116b8e6ce4d4f07afa0999414d2e51bee5eb514ed5431c5d457fdca7eeb87843fc42bb81eafcc425efec65284773aee265631c14e376b99e45d0db550a4ec95f054f49955');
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
INSERT INTO rollups VALUES('project',60,1798804080000000,1,0,'',4,0.11039399999999999213,0.09342599999999999516,1,0.29851400000000000156,0.1683722679999999916,9155117.6540160011498,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',60,1798804080000000,2,0,'',3,0.029184999999999999137,0.029184999999999999137,0,0.078713000000000005185,0.017370141999999998139,362101.68217600003117,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',900,1798803900000000,1,0,'',4,0.11039399999999999213,0.09342599999999999516,1,0.29851400000000000156,0.1683722679999999916,9155117.6540160011498,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',900,1798803900000000,2,0,'',3,0.029184999999999999137,0.029184999999999999137,0,0.078713000000000005185,0.017370141999999998139,362101.68217600003117,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',7200,1798797600000000,1,0,'',4,0.11039399999999999213,0.09342599999999999516,1,0.29851400000000000156,0.1683722679999999916,9155117.6540160011498,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',7200,1798797600000000,2,0,'',3,0.029184999999999999137,0.029184999999999999137,0,0.078713000000000005185,0.017370141999999998139,362101.68217600003117,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',86400,1798761600000000,1,0,'',4,0.11039399999999999213,0.09342599999999999516,1,0.29851400000000000156,0.1683722679999999916,9155117.6540160011498,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',86400,1798761600000000,2,0,'',3,0.029184999999999999137,0.029184999999999999137,0,0.078713000000000005185,0.017370141999999998139,362101.68217600003117,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('task',86400,1798761600000000,1,0,'ci',0,0.0,0.0,0,0.27328500000000000014,0.16566053999999999502,8736702.1568000018593,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('task',86400,1798761600000000,1,0,'nightly',0,0.0,0.0,1,0.025229000000000001424,0.002711728000000000055,418415.49721599998884,1,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('worker',86400,1798761600000000,1,1,'',0,0.0,0.0,1,0.29851400000000000156,0.1683722679999999916,9155117.6540160011498,3,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('worker',86400,1798761600000000,2,1,'',0,0.0,0.0,0,0.078713000000000005185,0.017370141999999998139,362101.68217600003117,2,0,0,0,0,0,0,0,0);
CREATE TABLE targets (
    id         INTEGER PRIMARY KEY,
    run        INTEGER NOT NULL,
    attribute  TEXT    NOT NULL,
    derivation TEXT    NOT NULL,
    outputs    TEXT    NOT NULL,
    job        INTEGER, left_out TEXT,
    UNIQUE (run, attribute)
) STRICT;
INSERT INTO targets VALUES(1,2,'hello','"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv"','{"out":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello"}',5,NULL);
INSERT INTO targets VALUES(2,4,'checks.mac','null','{}',NULL,'it is for aarch64-darwin, and the task is for i686-linux, x86_64-linux, x86_64-v1-linux, x86_64-v2-linux, x86_64-v3-linux');
INSERT INTO targets VALUES(3,4,'checks.page','"/nix/store/cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv"','{"out":"/nix/store/fhv74r91xx0s2hy828ndllv5v1hnp6k0-page"}',10,NULL);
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
INSERT INTO paths VALUES('26nkmsc1dfvsjsqnckyyby36287m97mq','{"path":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv","nar_hash":"cbdd9c09ac9b3983031b15b1824b55ab3050b238f4ed98ee9d4f57c71648bad7","nar_bytes":592,"references":["/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv"],"ca":"text:sha256:1cgqkw9ld3g1kjnb8dsqhfb7lspslqm7nqafl3c0xflh5jrkz3zb"}','62098924f671f33a0343588c5b3d2b61d897704a96a4ee236fd79f7eca8df7a0',359,'{"path":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv","outputs":{"out":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello"},"inputs":{"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv":["out"]},"system":"x86_64-linux","package":"hello","allows_substitutes":true,"hash_modulo":"2764b2a07d99cfc977d479b35f714c5f27cad4a0407dacf0d158935c490138e8"}',X'28b52ffd605001ed0a007695482e70277103fcffffffffff3f7a52b2f2bb4b36bedcff43ec5270fe5886ea9504ac3d49df34291325faff40b2854e013b003d003c008b44493044fed68a422e4911775e59d50dc7782cef23584055f42b5aa31ed0174e2bf1b7057477bfcd550768a3017477723c9631baf0b8246d0201f84a053e82d31ecd948665c1895dd097170f2b85448eafb94dc26b32b592e138a8b93b77e775ce8f47222f5bb05222e2a413464838382c91394060c50610322fc16445669e22cba8c98c41522cb67025f2b1049512fceb0fab317a771efde18ef34821541e10777e5954cec3d02868102e7790e3a00639ce03dddddddd1ad47cfa8aca941baeb9e6ce7f82d40dd7ee4b535a07a74f6555037680f963c0a67a11accef909a801c6eec124f8973efe4cca8b0115002ba4183fdbf90feec1478bbdd3cc60eca5285a2accbd40e26084110930dedd61b000bb4a13048f44c8070c040602038381811106d006',NULL,0);
INSERT INTO paths VALUES('9i1x0p3jd45y6ciyj95yjy5g95aah92m','{"path":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place","nar_hash":"aa68c5d1cacffbfd27703c9b2dd87008393640946c7b31d0b706ad2a03e4ec3e","nar_bytes":128,"deriver":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv"}','aee65b3ae4dc4645062fefec01f758ef03fc8cdbddc140cddb5283c9d394ee01',86,NULL,X'28b52ffd20806d0200a204101870653306225a166d06865f6cfeffffb52c5dbfd21f60760aff7fb2ba70149723db4e44fb72dfc31e566c242675e13fa1c01e8cac7e65e5e41a535c00f73602091400031821843016da',NULL,0);
INSERT INTO paths VALUES('av121qp2vf75h3b7k8vmnlhfiip0pxi1','{"path":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello","nar_hash":"ad9d48bc15c2f5a3aa03c32a8790d7afdf8386b775c2b5978cc22254b07d3795","nar_bytes":136,"deriver":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv"}','13edc6f8f0461ea10acb91ea09a78e232389d7d7aad5bf56ee01da52007a6154',103,NULL,X'28b52ffd2088f502003205121a70c71a03013a24912e13a8b170f4c7550507b1efb41d2e3fb329ff3f33f234ad936ccf8bba4e742e012b8385b930aa8f3539422075e33f0587bd7899f81b9485c694266468f0240800c7601818080c040602038381811106d006',NULL,0);
INSERT INTO paths VALUES('kdymspylw8fgxa5m6y5hx66fd6x71bx1','{"path":"/nix/store/kdymspylw8fgxa5m6y5hx66fd6x71bx1-source","nar_hash":"e0b76f1da1b146bba50ce1cffe81d5a05fcad47d37f647b81ee76c14592b6dbd","nar_bytes":632,"ca":"fixed:r:sha256:1gbd5dci8v773sw4gxipgpaclpx0sn0zxkz11jjvnimil4fnzdz0"}','7772dc7dd151530346d3be7affcb2ba396c2f0c1559faf10a3e2a3729813f394',351,NULL,X'28b52ffd607801ad0a0066554124306d9c038de886c99d5e6a08da52be0b6f353818c86a4fa4b2ba8844524406cdbc3312493b0036003500a71866436e189bc092fb2487654013e16272d08021fb22a0850d7901ac888cdd58ba660dacb51647915e8bd5588ab5d641c212ee697293c9c15510ee25088f8747c2a4670e71cfc83c6b27f981ee54e330ba5e0927b9f9c232425f3a72b2cd2f0c2d3c73862cf4e6f7e5e1cc674b514b316715756d2932bef07d7c1aebf5c5d8cafcc5d8cca128afce1cae8d137dc3994f47ee993e53810e42d13397dc3c2741fc044c2709060a4775a6d04dc86d1284c7d3e42e75d56b5ba82dd48e7156bd189b625ce1ed2e9337cb52afec6cc4ce46a7ce7c421a3fedd4a10b210033010077e0f2e8e2965e02da8c0ca270529cab0a37e3ab227d6eadfcc4396e04d89031346d87084e0227c1c9c4bc0000584a0cc81764078e59020037c500038381c0406060303030c200da',NULL,0);
INSERT INTO paths VALUES('vxpm42r41xpi581p8dzlcy4clbrq3a0m','{"path":"/nix/store/vxpm42r41xpi581p8dzlcy4clbrq3a0m-source","nar_hash":"e19189816599e735898e532dd9275b964f0cda583516eb86da1490f89b4ab727","nar_bytes":2200,"ca":"fixed:r:sha256:09xp9adzi40lva3fn5imb3d0qkwnbckxjbakis4kbrwrcn0qk4g1"}','3c742acfa701430795d009ee94e99db192a1a7690f00c31d53dcad8f101450d8',963,NULL,X'28b52ffd609807cd1d0006739b3b506b9a0e30333333333333333389a80931b6f84d96cfcafeb3bafd49126b9fdc374cd334645ea306d68758a891593738d322fa36cc1227198589768d009b007d00dc92738f73927398e47a971d26b9a9d44ad7a18978709aec12a87719721c47eed4005997c71b11748d30837aca13285c78c0b15c4153c28ef0a23c8e8112a2dec6087af35e38e0e392c6a7cfbe2e7dedb1b6b3a5b6dc4a80c62f5e1bca00a89510182821b5bc58713cd9525b44cbf0764519524d406bade925d30da23dda436b2d42a11dd0aaf0a3c040d906047fef67f5af16864b4070800810f1e0644e2b7ced8c228952de9e4e72912ff73c5916e32525a791f2227c1d4f5eeec930c9cdbe2e12ba2773138442614b46c6a4ae89855a300e4026110851c666986c5461428141bcd802a6c19b7450112c281220a878d67492b3e69bf093ee7190c8854524128144200a2a20154e72da8fc103c18058402e2e301444244729ac20b5127abee830c96d25a17bf40a9f519b97f27ea9564f041ee325cffb0a5afd2af4b5ff1bec51f4ad2484a66f251dfcbfa4d4ca4b1affdf4c7fd31a1b496aa0cbdbf8fb7cd635c2aa82970b27ec50fe6cf8d60ddeea947c7f247c1bcf52d9782a5ebbe1acd4db78b9613f0b60e0844b34120d94a19e727cbf5a7d09af3c55b9cfb15cfd994a815c994a3dadb5d65a731eb246e2fc8d03394e7689cef8aa4fd4cac7336a79fcf1a9577c19b8fbf52e6313d0f4dee5bfc11a091b09a58d4467d44bb5fad0b94fd74ba635fe289a5e459d4e764915f501390e03251465aadcd8849bee6419b5601310a552462d97341e9fdcbde0f238a61b801ab25a124e57e5ce2049e40b9a1ef98af151f861b02aadd5038097a871a93366864446a4202948d21870021132a2ea1268e3c11e6410912445a5f5bbce01104b35ce692769d92a57ad3dc6e08d205d915e8f38f81b5bba136cd0486d310feb95f97dc9856927113d51642a081b42934da341bb6dddd73d88a3ac0d090821019d317462a140dfdee460e45e1877e061bf9d30ce9fefe715025a0251b97c4f1318d56f4d9c5342c9b63b50dd28383a12a4868de72fddc207041cdbf073d0c581e1421821713c19287f60ba5c7cd33d49c498adb0892da4ebb324d77a8aee06394bec9a12641315bbc01760043e764b3b8c8f82939a632f026981ef2ff4d540f025e042e491bfeb8a2deae19b0cefdbf0f053535f6d1d9ddc955331fff0b760de8c35bff6905326f227f72a0d54ef2b67ff5988330d7d5bf419619d997996ff8e3796de2866a6d5f905d96b634e0ed8bd4cb2e3dab55f20e754c6a2a821158c65065007',NULL,0);
INSERT INTO paths VALUES('sv699bv85cckkb3dk58dcdh6zk96qp4d','{"path":"/nix/store/sv699bv85cckkb3dk58dcdh6zk96qp4d-tool.drv","nar_hash":"9e6f2198744575f1623e33cc3db48776838761fcdc6518349e0d28535cb4e8ed","nar_bytes":376,"ca":"text:sha256:14xlvlpzl2j4s7jizzm2lmvxx0h8qilzn0gw08a3wip2nz132d8m"}','f247c6a2f080f04c28a3d996c113b6b3bff6d9b793a26b194f173aa2197749e7',230,'{"path":"/nix/store/sv699bv85cckkb3dk58dcdh6zk96qp4d-tool.drv","outputs":{"out":"/nix/store/87lww3zbi26hv8176pp1z284dhzrnbpp-tool"},"system":"x86_64-linux","package":"tool","allows_substitutes":true,"hash_modulo":"153531c2b7e2463e1402fc01fb69c40882de77a5a2fe1fe5d1440afa2fddb493"}',X'28b52ffd607800e50600424e2d2140699d0301f529099740f720c9cde258d5f018b85da97a2add871cabcb737c8ba5b66dbbb939ed8a9d14833ad3a6edfa553cf04c9bdcc4731574d6a8f359458303e17831cee339a214edf5d1226ff41295400725d75f15740f392c0a0b73bd51a7fdfaeb5f8c13992608ca869438308686324d0b42612c693138a871b0583c0493ac8c934a2e0793eb6715cf1ab696939b10404db813c6c80496cfab16567ac0b677624c0b9819c0b682ace5a4483ec8e5a00b020e00129b6061db51b2ce1b6507b7413860959d45bf9108f98081c0406060303030c200da',NULL,0);
INSERT INTO paths VALUES('cp74madpxj2xp93ygn501s0bmwb0qazf','{"path":"/nix/store/cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv","nar_hash":"dd758afc0bae634d88253c37d0eb2bc211e7c46d4c2cc1225da79da3287be292","nar_bytes":496,"references":["/nix/store/sv699bv85cckkb3dk58dcdh6zk96qp4d-tool.drv"],"ca":"text:sha256:1fja4437bx50mjvfz73k6vzlzz9af44zx5m61df174r7xpi52j1x"}','58f9d15e9340b1fd43a19ce88743dbab34532755935aaa4d1f8389a605302821',322,'{"path":"/nix/store/cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv","outputs":{"out":"/nix/store/fhv74r91xx0s2hy828ndllv5v1hnp6k0-page"},"inputs":{"/nix/store/sv699bv85cckkb3dk58dcdh6zk96qp4d-tool.drv":["out"]},"system":"x86_64-linux","package":"page","allows_substitutes":true,"hash_modulo":"8c42a0a1df258fb92f2b16337da002ffd52ff99ff5238c1e27c7b7cbaa874fc7"}',X'28b52ffd60f000c50900f69341242069cc03647396645a2f86bb333bfba701848c39564166be89f67ede900002981d4ce2a436003900370009cd95b612ccdee4e1ebab7ae738ba6da6090d96be54df4af201cf10753168760177778a1fda03dc3980bb2b08ddb64a1942307b9d200c6688cd94c53aa52915d34c44d324490ab9a3a689db720e7cde3ffc874f1910461053c4b72a5bb1296a5eb9c8475d2c0486294d6616bb2e0472d7b8d8284b381cd442b683a66dcb489b10cd0f5fa2c83bf0ab955c1b250f1fbbaea510262a44893d7c1cf8bcc781bff32ca0aa4a2333eeeeeefedef3be41b5f5b0dec1e7e07bf8b401dd77f0653a297b45ef1c7868084ddb43abaa449b01c6d1cd599d8c5c3205e3b850021200cb5b8cb0750e923d216532d276bd1ce6e9e114a0bda22342fa211406081e89900f18080c0406060303230ca00d',NULL,0);
INSERT INTO paths VALUES('87lww3zbi26hv8176pp1z284dhzrnbpp','{"path":"/nix/store/87lww3zbi26hv8176pp1z284dhzrnbpp-tool","nar_hash":"8bf04c7bc8aab172029f5426935db301f5dc02d2ea6a581e03fa7eca45f671d1","nar_bytes":120,"deriver":"/nix/store/sv699bv85cckkb3dk58dcdh6zk96qp4d-tool.drv","signatures":["up-1:GurrKpBIWazk8jlnCcK5XovbKv8ckGFRjSJXzViV7Rz2BT2XrNaMTM9L4OewYHICJxpAARtNVv6mcejPZApTCQ=="]}','',0,NULL,NULL,'{"upstream":"http://127.0.0.1:37415","file":"nar/1w69hmlckfj8dmxqxg0j0n9xkwlhc7prnhj8l9jgypdbnn5pvd5w.nar.xz","compression":"xz"}',0);
INSERT INTO paths VALUES('fhv74r91xx0s2hy828ndllv5v1hnp6k0','{"path":"/nix/store/fhv74r91xx0s2hy828ndllv5v1hnp6k0-page","nar_hash":"8bf04c7bc8aab172029f5426935db301f5dc02d2ea6a581e03fa7eca45f671d1","nar_bytes":120,"deriver":"/nix/store/cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv"}','0fa5bba881b3c3fd092234d18142eff6db4c2c7c7e3662aa9c08286bf1eee800',92,NULL,X'28b52ffd20789d020052440f1880d519038185cc7ff24f44769a81d9e8814379ddae3c4a01ff3f4230d5356ed46ce2a6aa87db3147c136fa4726b00b1f077f92f0598b6a97002b2f0208005328060c040602038181c1c0c008036803',NULL,0);
CREATE TABLE holdings (
    shelf   TEXT    NOT NULL,
    name    TEXT    NOT NULL,
    bytes   INTEGER NOT NULL,
    used_at INTEGER NOT NULL,
    PRIMARY KEY (shelf, name)
) STRICT, WITHOUT ROWID;
CREATE TABLE lessons (
    pack BLOB NOT NULL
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
COMMIT;
