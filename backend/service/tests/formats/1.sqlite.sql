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
INSERT INTO _sqlx_migrations VALUES(1,'0001_initial','2026-12-29 04:37:33',1,X'6b9d8e8d3443605dbcfd86a89375460cac9ad5ba81cfced93a36cd61ecf5af7d90ced195cc9ecf9292fa7e674dc1bf17',11926854);
CREATE TABLE farm (
    identity     TEXT    NOT NULL,
    last_run     INTEGER NOT NULL,
    last_job     INTEGER NOT NULL,
    last_attempt INTEGER NOT NULL
) STRICT;
INSERT INTO farm VALUES('66df1e6e137beb51',0,0,0);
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
INSERT INTO tokens VALUES(1,'049d5c0712926e073bdb4a9d3de96252e9f38767396736b31b4fa1b1f0cf390f','admin','superuser','[]',1,1798519053729703,NULL);
INSERT INTO tokens VALUES(2,'8cfeed6075491a8f19c5873eb7740907a695ebb52f294108fb3df3a50d7b8749','worker','worker','[]',0,1798519053736062,NULL);
INSERT INTO tokens VALUES(3,'1e7e442db97f093293a9d79add6a768525d2369a55eb0f40aa99d2e0160f9415','dashboard','viewer','[]',0,1798519055008071,4952119055008071);
CREATE TABLE users (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    name       TEXT    NOT NULL UNIQUE,
    role       TEXT    NOT NULL,
    projects   TEXT    NOT NULL,
    created_at INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    password   TEXT    NOT NULL
) STRICT;
INSERT INTO users VALUES(1,'ann','member','["site"]',1798519054974769,1798519054974769,'$argon2id$v=19$m=19456,t=2,p=1$RsYgUidNxdiakgIFioL8Bg$Xxelchz0Whpl/VNE2NFpZMrqJQelRxup7ksgifBmpn4');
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
INSERT INTO credentials VALUES(1,'ffaa8f189551a596d49051a348b357d788fa6d63843b0122a1fc5872dd57836d','old','469100c03a5d068999b73734dc9ff920',0);
CREATE TABLE audit (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    done_at  INTEGER NOT NULL,
    actor    TEXT    NOT NULL,
    identity TEXT,
    action   TEXT    NOT NULL,
    subject  TEXT    NOT NULL,
    detail   TEXT    NOT NULL
) STRICT;
INSERT INTO audit VALUES(1,1798519053730463,'tally',NULL,'create_token','token 1','admin: superuser');
INSERT INTO audit VALUES(2,1798519053736391,'tally',NULL,'create_token','token 2','worker: worker');
INSERT INTO audit VALUES(3,1798519053968661,'admin','{"token":1}','submit','run 1','in site');
INSERT INTO audit VALUES(4,1798519054138091,'worker','{"token":2}','enrol_worker','worker old','ledger 469100c03a5d068999b73734dc9ff920');
INSERT INTO audit VALUES(5,1798519054510845,'admin','{"token":1}','submit','run 2','in default');
INSERT INTO audit VALUES(6,1798519054974769,'admin','{"token":1}','create_user','user ann','member of site');
INSERT INTO audit VALUES(7,1798519055008767,'admin','{"token":1}','create_token','token 3','dashboard: viewer');
INSERT INTO audit VALUES(8,1798519055033784,'admin','{"token":1}','set_config','setting effort.budget','set, from 0.2 to 0.5');
INSERT INTO audit VALUES(9,1798519055082068,'admin','{"token":1}','set_resource','resource licence','set, from nothing to 2');
INSERT INTO audit VALUES(10,1798519055117355,'admin','{"token":1}','reserve','reservation 1','1 of licence for site until 2099-01-01T00:00:00.000000Z');
INSERT INTO audit VALUES(11,1798519055154673,'admin','{"token":1}','submit','run 3','in default');
CREATE TABLE workers (
    id                 INTEGER PRIMARY KEY,
    name               TEXT    NOT NULL,
    info               TEXT    NOT NULL,
    memory_total_bytes INTEGER,
    seen_at            INTEGER NOT NULL,
    standing           TEXT    NOT NULL
) STRICT;
INSERT INTO workers VALUES(1,'old','{"name":"old","ledger":"469100c03a5d068999b73734dc9ff920","version":"0.1.0","slots":2,"systems":["x86_64-linux","i686-linux","x86_64-v1-linux","x86_64-v2-linux","x86_64-v3-linux"],"features":["benchmark","big-parallel","kvm","nixos-test"],"mandatory_features":[],"runs_commands":true,"nix":"2.8.0","can_fetch":true,"cpu_score":1000.0}',2147483648,1798519054148426,'{"admission":"active","note":null,"projects":{},"resources":{},"doubts":[]}');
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
) STRICT;
INSERT INTO runs VALUES(1,1,'nightly','admin',1798519053968399,'{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}',0,0,'failed',0,0,0,'{"sponsor":{"token":1}}',1798519054261046,'{"blocked":0,"queued":0,"running":0,"succeeded":1,"failed":1,"skipped":1,"cancelled":0}');
INSERT INTO runs VALUES(2,2,NULL,'admin',1798519054510712,'{"build_request":true,"attached":true,"fail_fast":true,"timeout":null,"max_silence":null}',0,0,'succeeded',0,0,0,'{"sponsor":{"token":1}}',1798519054815568,'{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}');
INSERT INTO runs VALUES(3,2,NULL,'admin',1798519055154449,'{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}',0,0,'running',0,0,0,'{"sponsor":{"token":1}}',NULL,'{"blocked":1,"queued":1,"running":1,"succeeded":0,"failed":0,"skipped":0,"cancelled":0}');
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
INSERT INTO jobs VALUES(1,1,1,'make','build',NULL,NULL,'succeeded',0,1798519053968399,1798519054218914,1,1,NULL,'{"outputs":[{"path":"out","digest":"9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004","bytes":5}]}','[]','{"name":"make","package":"make","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","echo made > out; echo said"],"outputs":["out"]}}}');
INSERT INTO jobs VALUES(2,1,1,'fail','build',NULL,NULL,'failed',0,1798519054218914,1798519054261046,1,1,1,'{"failures":1,"failed_on":[1],"message":"exited with status 2","released_by":1}','[1]','{"name":"fail","package":"fail","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","exit 2"]}}}');
INSERT INTO jobs VALUES(3,1,1,'skip','build',NULL,NULL,'skipped',0,NULL,1798519054261046,0,NULL,NULL,'{"message":"it depends on fail (job 2), which failed"}','[2]','{"name":"skip","package":"skip","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO jobs VALUES(4,2,2,'place','build','dfp2afknmd8q9yalcd789pyim0awy053-place.drv','x86_64-linux','succeeded',0,1798519054510712,1798519054657796,1,1,NULL,'{"produced":{"outputs":{"/nix/store/4g5qny61dsan2d3iyf6saj0sbdzf6s3x-place":128}}}','[]','{"name":"place","package":"place","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/dfp2afknmd8q9yalcd789pyim0awy053-place.drv","outputs":{"out":"/nix/store/4g5qny61dsan2d3iyf6saj0sbdzf6s3x-place"},"max_silence":7200.0}}}');
INSERT INTO jobs VALUES(5,2,2,'hello','build','miq9l6g33n9m3hkwg98xqdjg48gcv7rx-hello.drv','x86_64-linux','succeeded',0,1798519054657796,1798519054815568,1,1,4,'{"produced":{"outputs":{"/nix/store/3anks8m96xdm1g1kmvvvflkjwsplqfgn-hello":136}},"released_by":4}','[4]','{"name":"hello","package":"hello","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/miq9l6g33n9m3hkwg98xqdjg48gcv7rx-hello.drv","outputs":{"out":"/nix/store/3anks8m96xdm1g1kmvvvflkjwsplqfgn-hello"},"inputs":["/nix/store/4g5qny61dsan2d3iyf6saj0sbdzf6s3x-place"],"max_silence":7200.0}}}');
INSERT INTO jobs VALUES(6,3,2,'running','build',NULL,NULL,'running',0,1798519055154449,NULL,1,1,NULL,'{}','[]','{"name":"running","package":"running","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","sleep 100"]}}}');
INSERT INTO jobs VALUES(7,3,2,'blocked','build',NULL,NULL,'blocked',0,NULL,NULL,0,NULL,NULL,'{}','[6]','{"name":"blocked","package":"blocked","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO jobs VALUES(8,3,2,'queued','build',NULL,NULL,'queued',0,1798519055154449,NULL,0,NULL,NULL,'{}','[]','{"name":"queued","package":"queued","requirements":{"ability":"commands","features":["gpu"],"cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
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
INSERT INTO attempts VALUES(1,1,1,1,1798519054148426,0,1798519054218914,'succeeded','{"project":1,"kind":"build","history":"1/make","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.180027,"missing_bytes":0,"missing_paths":0,"cpu_score":1000.0}','{"at":"2026-12-29T04:37:34.218914Z","outcome":"succeeded","exit_code":0,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000528038,"secs":0.004641709},"build_secs":0.013534334,"cpu_secs":0.002050008,"peak_bytes":11456512,"disk":{"bytes":5,"paths":1,"offset_secs":0.027263692,"secs":0.00085493},"upload":{"bytes":5,"paths":1,"offset_secs":0.028118813,"secs":0.019514106}},"output_bytes":5,"outputs":1,"neighbours":0.0}');
INSERT INTO attempts VALUES(2,2,1,1,1798519054225654,0,1798519054261046,'failed','{"project":1,"kind":"build","history":"1/fail","cores":1,"predicted_bytes":11456512,"predicted_secs":0.013534334,"is_guess":true,"waited_secs":0.00674,"missing_bytes":0,"missing_paths":0,"cpu_score":1000.0}','{"at":"2026-12-29T04:37:34.261046Z","outcome":"failed","message":"exited with status 2","exit_code":2,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000460753,"secs":0.001796612},"build_secs":0.013056208,"cpu_secs":0.001633697,"peak_bytes":11460608},"output_bytes":0,"outputs":0,"neighbours":2.220446049250313e-16}');
INSERT INTO attempts VALUES(3,4,1,1,1798519054510712,0,1798519054657796,'succeeded','{"project":2,"kind":"build","history":"nix/place\tx86_64-linux","cores":1,"predicted_bytes":11458560,"predicted_secs":0.013534334,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":1000.0}','{"at":"2026-12-29T04:37:34.657796Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000715179,"secs":0.05316286},"build_secs":0.064372672,"cpu_secs":0.012047493,"peak_bytes":4608000,"upload":{"bytes":128,"paths":1,"offset_secs":0.118513543,"secs":0.017573323}},"output_bytes":128,"outputs":1,"neighbours":0.0}');
INSERT INTO attempts VALUES(4,5,1,1,1798519054700659,0,1798519054815568,'succeeded','{"project":2,"kind":"build","history":"nix/hello\tx86_64-linux","cores":1,"predicted_bytes":9175040,"predicted_secs":0.038953503,"is_guess":true,"waited_secs":0.042863,"missing_bytes":0,"missing_paths":0,"cpu_score":1000.0}','{"at":"2026-12-29T04:37:34.815568Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000653694,"secs":0.021040293},"build_secs":0.054497467,"cpu_secs":0.011181379999999998,"peak_bytes":4575232,"upload":{"bytes":136,"paths":1,"offset_secs":0.07973658,"secs":0.017887171}},"output_bytes":136,"outputs":1,"neighbours":0.0}');
INSERT INTO attempts VALUES(5,6,1,1,1798519055154449,524288,NULL,NULL,'{"project":2,"kind":"build","history":"2/running","cores":1,"predicted_bytes":8025088,"predicted_secs":0.054497467,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":1000.0}',NULL);
CREATE TABLE decisions (
    first_attempt INTEGER PRIMARY KEY,
    last_attempt  INTEGER NOT NULL,
    made_at       INTEGER NOT NULL,
    pack          BLOB    NOT NULL
) STRICT;
INSERT INTO decisions VALUES(1,1,1798519054148426,X'28b52ffd6028020d0e0096dd562430a938070500fb62b74966d49641bec94695f798bf671c685dd847a747a88692822c84014c004c004a00cd02a7da79a742fcd52807c6128876a82dfbeb3b55a286757392bcf3ed13f7a094befe40f9f6b99129255f47482c4cc3280706d11488c6b045c0625814436261cbdb5bbf94f696a2edd65301db938713d195be9c07bee9f1463b479c3e2054c85745b5734f95d82d9f6adfaf2acad73aa7d683e811cc8570d4b96040ae776017e6f653c64ee9780d5816f453c6175b38196cf416cfb6462fb3db21d70b71a2ba53554291a6af05d1ce2d213b8f4a1825f271163e8fa9f675519be3a3da5b422c69e42fe6c47d9e077d391aedd2e4f0dc18a7f9b50c15d2ded246be587be657e538070055e5a81ab2d089d36c94f8147250abc412e2637ed1976261ac510eac6d3f957cbdfd892ff2bc538d767e4885af6a77421a2681681805a32cce64ca68a38eebe64ace2439c694766792dcd74e012720208247c9f91973580df7e73498caedab82843d7394d3c0cb971279322838b00948e89a99d287d4f44845a3d736545ca359bf6d0c5677de53a8a0f162cb82e804596f269ca3aa9cc185372f9041fc9243e916a5d28b22a063780648b729a44c4801');
INSERT INTO decisions VALUES(2,2,1798519054225654,X'28b52ffd60d30245100086216224306d9c0335007bb9d3cb3692f7216d726ac69313163fe24644e3bbf70d870d1c0c35c00155005a005500676832e0e82138dc1bbd9e02a7da27cb7de695a1206b314a3bb41dfb7a96fbd8006ee41427cbb747340f8ad2f50e14df2ed921e3e37a8525c124184316a52994b62c04060b604900c3167b7bef95b5b71471f79e0a15c327774483732c4b57b7d03e1dcd3640d036ae9503bda9a1e54ad745511625a124b3e179aa9daf158caf574ebd07d12390dc98702542c2d3340f3084e47e9bc03236930dae0b5933165c97b520abdf265c9905036130124a0bf3450ab6d6224156ebb70f0797a32b9348d39529edb323349db311828fe838869c774dda27d5ce0ddc9ef051ed1d9f292d9cd7e5203bce7bae0c0bedd2e4a664082779e5096da3bd25765c599260124b9234475e030055c5502d64b1a4c190839364097cfb34d7eba260d672b8df3eae6f77e07338efd442fb6c880fd78a5936160ba32c16c59230172163d4901bc9929ba466ada4dd4d5273e54976fbd334371cdce654e5e03ee7e9951ce09b0131202082e788de0176907979313f9bc609941b083132272c07804c31b54b0978322c1813015f5e8da1bce1a7eb90d6a08227631d4518e0cc600b0e68a2d16cc41e207fc138c4b4f9283f7c25d788dc579379a00ed5355eec2cf4d884e32b140c15786fd529828db7e2085051670bf288df38a0d222a95c0b1855765352');
INSERT INTO decisions VALUES(3,3,1798519054510712,X'28b52ffd60d5020d100016205e24206dac0330080619694b6c0cf32a440a5a34b9c6802344d5b306f8708297aa0003822c115300550052000f4478dcfbc0ae0297d82bd375ea15a369281a8d05c31eb7675f9de94636c18e46b3323d7b84837142577f719e9d3284cec8d51516252051160a66b180c59804a1b1241625c15892e5ecbd578bbda187bbf7525713c32b7784a34196a1abb6c05e216e1d31eee36a7a11468ea60b5d316b316bb194eab85e62e7ab494ed84ba3de830712507e54b91421c171cd030c41b9e126309daeb241922875165c258aa4e1262c768e910107ab59ab912812d670234d2e3f570c058aae96c55e7bc6dadece2823f3358e0f5e29ec55626727b7ab84127b4fa7422beb55d224bf079d2b860576286a95b29411bde21af7c1de1043ae12c6a259308ac21e0d00d3c43035cb83636b1609d771575d397a60dad4d99f84902b86fdc14b0becd5311dae2666fa6818c66a980046595a049d4f4b7694a11641ae4590bbe28836bbe39a1f4daebb3435b9f039bd508384b5c2671135202042e220b93b763022a18bc1b42d2302c50d404280e309df072e80c310f07958304602c1ba1ad3e24cb4e10eb51e257833e83092016e065ce1a00619cd46ec41a52e204f8c9b91b287afe21ac9fdf5334fb4505dc98b95851e9c70e40ac5a102efb5c253501a77ed085891570b72d18337b4095468983dc0a2a7db48c07cdb24a18a2505');
INSERT INTO decisions VALUES(4,4,1798519054700659,X'28b52ffd60f602ad1000d6e16224306d9c0330007bd9562fc3c17d0de94da644bad8f1b30ea406fedbbf8f386ce060a8010e57005b005600ec2c5106fc780810f73e5e4f8147d827cb8de675599a84b21c865dda8e7d3dcb856c003b49c5c9f2ec11ee4971ba1e92e2d9253b64845caff034ce5a8a04b330c5c29885f028014a12e0284b397bef9561efe9c1ddfb4815c3277704a33996a76b5b609f0eb70c49dac6b582a447315aee745d56b334cf62998ee723ec7cad607cbd92ea3d783c02c98d0957222444ae79802124f7db0496d14d36b8aec45a2b99b1e0aa289a84d26f13ae89f3249ea759026fcef7709a46519c9558acdf421a5c7e5c9d64a2aecac23e3b4ab3411b2508895063097ad7847d46d8d9c1ed095f84bd6334a785f3ba1a64087ad19561817da2da940c2125af3ca56db0f7c48eeb6256a3481e06c96b0055c550314983a5c624f06de4ae3d997a60d97471160a0371bf855ccf0ec1e7b836ecd07b64817d32a2c3b562968d05e32c0b46c1244a8b90f1d1909de4a951936bd4e4ae4cc9668f5c73a3c1758f540dee83a2dea90106352020022260d0dc1d963022232f96dcf61202e50636426036e1e25162b44f09360c91cfc382301058a6ab2f2b4e851b0e61eb56c0e3f18b2722f05d283b073ecd6836e21d7872413b62a867c037427ef86a5c23b9c756e68d3654d6783166a177130eaf501c2af85e6c9d82d2386c47c08abe5a908b1ebaa14dc042c3d403391cd646b7ec56a4');
INSERT INTO decisions VALUES(5,5,1798519055154449,X'28b52ffd60ba02950f0046df5b24206dac03300806c933d2aac3bc0a9182164dae31e008516b00bf0a8faed60a6020881301500053004f00dcfbc0ae0397d82bd375ea15b316028bc592608fdbb3afce741f1bc08e46b3323d7b84837142577f719e9db283cec7d517166bad25115812ac49b085242c94002509601444397befd5c2ded0c3dd7b2953c32b7704a33996a1abc6c05e1d6e19316ee36a7a11468ca60b5d35cc6a166b2dd571bdc4ce57939cb09746bd080f2ca0dca872698282e39a09188272c355603a5de5833a0dae1001a4e12a708c0ef881092f0db29a86fb6872f9b9621228ba5212ecb567aceded8cf2315fe3f8e055c25e25767672bb4a28b1f7742ab4b25e214df27bd0b96a606087a256294b19d12bae711bec0db1e34aa140160551b047af0200d3d4302d4cd2e0d89244c275dcd5d5d99f848e2b86fdc14b0cec95311fae2666da502c26a158cd4a941641e7d3921d65a84590439084bd4590bbe28836bbe39a1b4daebb3435b9f039bd908384b5c2670933202082e708f65f97ecdfb092da064ca0da804234faff30843e0f0ac29c002fafbea47c414ecf91ad3d054f86174547e00bc04305d317d010a3d9883d40e6823188f152176e0179ecab718de27e7ae6793e545679b1b3d0f3138eaf503054e0bd534e116a7c6547808a395a908bf895c3891625a58722240cbe6ec4a0382c05');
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
INSERT INTO rollups VALUES('project',60,1798519020000000,1,0,'',2,0.18676699999999998857,0.18002699999999999258,1,0.10588000000000000189,0.003683704999999999792,1213160.4561919998377,1,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',60,1798519020000000,2,0,'',3,0.042862999999999998324,0.042862999999999998324,0,0.2619929999999999759,0.023228872999999997106,1203498.4058880000374,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',900,1798518600000000,1,0,'',2,0.18676699999999998857,0.18002699999999999258,1,0.10588000000000000189,0.003683704999999999792,1213160.4561919998377,1,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',900,1798518600000000,2,0,'',3,0.042862999999999998324,0.042862999999999998324,0,0.2619929999999999759,0.023228872999999997106,1203498.4058880000374,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',7200,1798516800000000,1,0,'',2,0.18676699999999998857,0.18002699999999999258,1,0.10588000000000000189,0.003683704999999999792,1213160.4561919998377,1,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',7200,1798516800000000,2,0,'',3,0.042862999999999998324,0.042862999999999998324,0,0.2619929999999999759,0.023228872999999997106,1203498.4058880000374,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',86400,1798502400000000,1,0,'',2,0.18676699999999998857,0.18002699999999999258,1,0.10588000000000000189,0.003683704999999999792,1213160.4561919998377,1,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',86400,1798502400000000,2,0,'',3,0.042862999999999998324,0.042862999999999998324,0,0.2619929999999999759,0.023228872999999997106,1203498.4058880000374,2,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('task',86400,1798502400000000,1,0,'nightly',0,0.0,0.0,1,0.10588000000000000189,0.003683704999999999792,1213160.4561919998377,1,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('worker',86400,1798502400000000,1,1,'',0,0.0,0.0,1,0.10588000000000000189,0.003683704999999999792,1213160.4561919998377,1,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('worker',86400,1798502400000000,2,1,'',0,0.0,0.0,0,0.2619929999999999759,0.023228872999999997106,1203498.4058880000374,2,0,0,0,0,0,0,0,0);
CREATE TABLE targets (
    id         INTEGER PRIMARY KEY,
    run        INTEGER NOT NULL,
    attribute  TEXT    NOT NULL,
    derivation TEXT    NOT NULL,
    outputs    TEXT    NOT NULL,
    job        INTEGER,
    UNIQUE (run, attribute)
) STRICT;
INSERT INTO targets VALUES(1,2,'hello','"/nix/store/miq9l6g33n9m3hkwg98xqdjg48gcv7rx-hello.drv"','{"out":"/nix/store/3anks8m96xdm1g1kmvvvflkjwsplqfgn-hello"}',5);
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
) STRICT;
INSERT INTO paths VALUES('dfp2afknmd8q9yalcd789pyim0awy053','{"path":"/nix/store/dfp2afknmd8q9yalcd789pyim0awy053-place.drv","nar_hash":"a0fc815c4f4a072c3bb2e28ceea189740e6221e7d6507ccde81dc140bc68ba4d","nar_bytes":376,"ca":"text:sha256:0c7ngwk7pmddnzd7ml1z0z782zq3qxgmlmy4gy4779mhaf2hgqpb"}','1173df38f4c6f4ef2360c63671c8769d94743e58f590bd2b73c256acaafce57d',230,'{"path":"/nix/store/dfp2afknmd8q9yalcd789pyim0awy053-place.drv","outputs":{"out":"/nix/store/4g5qny61dsan2d3iyf6saj0sbdzf6s3x-place"},"system":"x86_64-linux","package":"place","allows_substitutes":true,"hash_modulo":"ebe2078553b0a673887fc4575a5fc7037f81ce073fd07adab7add57b267ff630"}',X'28b52ffd607800e5060052ce2d22306b9d032046222db037d3e375bbfeafa1c08c5b7112d5bb6e8b63c288b2a4edb214b66dbb35a67dda292f79a64ddbf53b3978a62dee23bdaa395b94f9ac288223e198a2838e8de64145ce5eef205ff4914ce06b92ebad0a3e0959280b0a82f54599f6ebaf5fc7490dc45248057a781a59c0e0a4025d4ff11840279f8472c18603c622d9484d99580f26d7cf8a3a5bd83abcb80a0839e14e483916707452c5d868846d6fe39a0e303380ed04b20e2f72a243ac073d100d00535b0c9475fe2b3bf80dd883abec30fa8d44c8070c040602038381811106d006');
INSERT INTO paths VALUES('miq9l6g33n9m3hkwg98xqdjg48gcv7rx','{"path":"/nix/store/miq9l6g33n9m3hkwg98xqdjg48gcv7rx-hello.drv","nar_hash":"d64df4b4f1945591e8c42e9658678b08e874f74d766a844d0ad9b44f8c057175","nar_bytes":512,"references":["/nix/store/dfp2afknmd8q9yalcd789pyim0awy053-place.drv"],"ca":"text:sha256:0407nl2j5l1szbmzspdsjnbanlybkrlbc0jld1rwchar3hrl1dbi"}','decef2dd343f2391c7d24d72854e32b285c9d594ba4313225a473038f03b2aa4',333,'{"path":"/nix/store/miq9l6g33n9m3hkwg98xqdjg48gcv7rx-hello.drv","outputs":{"out":"/nix/store/3anks8m96xdm1g1kmvvvflkjwsplqfgn-hello"},"inputs":{"/nix/store/dfp2afknmd8q9yalcd789pyim0awy053-place.drv":["out"]},"system":"x86_64-linux","package":"hello","allows_substitutes":true,"hash_modulo":"b828a3bfcbeb9bf6947cb0fddb87589bd168bfe8118efe5949a75f4dd0ceeea6"}',X'28b52ffd6000011d0a00869444282047c83c00ecc69528c758223ffecde25a04029089c49167a4ba7a65281ae710ab1021d00d35d42937003b003a0091511edf2b2bdab48a43bfb0ebc8837c36f10f38902ffb97bd511b348e149b1e774177f75bdbd5048d74a1bb97e4b349453826dab47d1056c2280edb231eeadcac859320231ab785c391d55652445892441e083d77e80efd52fa546227c941adfc685454cab2ac56cbb454a9358beae4ca068746cc8db44d46226ccc726936eb504c0917c0594ec6c70e3d4afc814e65c54e86e2d035cc4e9a249a028da339841e083de8819e6189f051a401ddddddfdbad00f7a5effca5b76043ef81cfad7681d810fbfa41363f8855d8313e02c83ab174bee52fa04dca5a277003426379201c9c801120060607c2069ebfc5bf6e0b8618f871984e63ac0780087c102ec2a4d103c12211f301018080c0c06064618401b');
INSERT INTO paths VALUES('4g5qny61dsan2d3iyf6saj0sbdzf6s3x','{"path":"/nix/store/4g5qny61dsan2d3iyf6saj0sbdzf6s3x-place","nar_hash":"aa68c5d1cacffbfd27703c9b2dd87008393640946c7b31d0b706ad2a03e4ec3e","nar_bytes":128,"deriver":"/nix/store/dfp2afknmd8q9yalcd789pyim0awy053-place.drv"}','aee65b3ae4dc4645062fefec01f758ef03fc8cdbddc140cddb5283c9d394ee01',86,NULL,X'28b52ffd20806d0200a204101870653306225a166d06865f6cfeffffb52c5dbfd21f60760aff7fb2ba70149723db4e44fb72dfc31e566c242675e13fa1c01e8cac7e65e5e41a535c00f73602091400031821843016da');
INSERT INTO paths VALUES('3anks8m96xdm1g1kmvvvflkjwsplqfgn','{"path":"/nix/store/3anks8m96xdm1g1kmvvvflkjwsplqfgn-hello","nar_hash":"ad9d48bc15c2f5a3aa03c32a8790d7afdf8386b775c2b5978cc22254b07d3795","nar_bytes":136,"deriver":"/nix/store/miq9l6g33n9m3hkwg98xqdjg48gcv7rx-hello.drv"}','13edc6f8f0461ea10acb91ea09a78e232389d7d7aad5bf56ee01da52007a6154',103,NULL,X'28b52ffd2088f502003205121a70c71a03013a24912e13a8b170f4c7550507b1efb41d2e3fb329ff3f33f234ad936ccf8bba4e742e012b8385b930aa8f3539422075e33f0587bd7899f81b9485c694266468f0240800c7601818080c040602038381811106d006');
CREATE TABLE holdings (
    shelf   TEXT    NOT NULL,
    name    TEXT    NOT NULL,
    bytes   INTEGER NOT NULL,
    used_at INTEGER NOT NULL,
    PRIMARY KEY (shelf, name)
) STRICT, WITHOUT ROWID;
INSERT INTO holdings VALUES('artifacts','4g5qny61dsan2d3iyf6saj0sbdzf6s3x',86,1798519055748699);
INSERT INTO holdings VALUES('artifacts','miq9l6g33n9m3hkwg98xqdjg48gcv7rx',333,1798519055748700);
INSERT INTO holdings VALUES('artifacts','3anks8m96xdm1g1kmvvvflkjwsplqfgn',103,1798519055748701);
INSERT INTO holdings VALUES('artifacts','dfp2afknmd8q9yalcd789pyim0awy053',230,1798519055748702);
INSERT INTO holdings VALUES('artifacts','9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004',5,1798519055748703);
INSERT INTO holdings VALUES('logs','1',5,1798519055748704);
CREATE TABLE lessons (
    pack BLOB NOT NULL
) STRICT;
INSERT INTO lessons VALUES(X'28b52ffd60683b2d2500d6bca7204069f4b8dae87ae18f9b91d093b8853f4d0172c7a72c4952262be83ba328ca819f00a3009c001c4546fc339c10e5cd35e67e44ae096622e43f0bf90ea77b9bc556f9941395ca74162c27e4b6a1bb3df23f8d5213c85138b1b5d86acbabf235696853393a22d7a7ce22eb322d4747e25fc825c0f938527777ab23725dded6859a502a13a6f9845c28d2e1c4dad0911fa8392812f399e4792761121a4442432b47919fc6ca65dafa9cee75911b479199771a4e2db27596b75626b64aca51e40a1d24a50b95a377812aa766e681d38a6c19a851388afc9e4308ed2f14e8c011824ee8c051e4e59106cf2f9e268113822caab49c2e823cd3244cc30941dc524bb5d79e630f32d61a4a5fa10031930230973843c11618cabdbb8d764c3da7de624e91d40950984c1bedda510a31744a8300e72321c88dfc8c0047e9360b39166a3839f39c3a72a5742e38dd5beb2b0a5439510a3188af533e8c9c885f3845ae6f170ec9d36999579e77024aa5db9c9a13ece7ccb14e8a35683037b0d6d09b019f47b63241fc91d8fa56524ef77633cdb4909db61ea0ca1e73e6da68431f91ab657e69164e48a736b023f2229f0427c6ff3808f98f73486c7d45622a2cf3ca3f1ccd274161a5936066ad7369cdf57250a9c69a6a032e356502a74b25c277377b8ab943a7982b14fb061c19545bddae165bc8778c0795430823db47da4aa9b48de5742fd2edee29f7de7b6143e6e9b26ecf216cc87c755b0d1aabb12321b75d331a7367463fe66c2905575be936b4568e22825cc360fddad06f9589f8c73934071c253f8ec81541a73f8df24fb250e4c3048eb53bd58c7e8e3d770fc267b476e7843081e15a73c3c0567c2bb21e800a40398053ad383db8942f63b9a12074a71447913f212b74200baa66edca50bebc9f3394f3d5d453ccbd29770e3e7fccdd0580cda8612142c620543222921424857470020986884c930e1288c2308e91184494318828820c3186482024134930329a2485d6810878b3d4699cd17019f626871a7b674945bb158f23abf5b83cc62bb323c2aac083114da4087398049b4ac7be01ed0e1c33d07d13141b4ee7a516028c3547478b706421493f8f5039203d0758e041c752f5ed6b309133da8d7dd04ce5dd43451baa4ad10b2743678ef10c0db3d6277316c590e150185d9d59024763aee32953d32b93ed2d3e83be5638d9da2eef9deb5d88f021083961ccd562c0ed305db1201b5b84c9a1d1826202e0333b1a00c02b0e6a499f2c178af77283a74c7c72e58e02587b58e3fcecfe4832d6d9ee95a9dbcab119aef23b4d73841d04ffdc2ffccffb35431044297b2d045b3c90c944cb72115f22fddb0a94ed01a7d402712dcf256ab0a8156b1f4c61dba425cb12111113371713b37658ef80276c6bc3e9b245e681b11b1c2ab5fccdd3b7951f5fd064cd156c5d5c26a43ec58305bb41838432f4c4e161612c70084f08ad5384f8c18017c360bde0bb0b1fe245e9173262b0b395696fcbd3a479cc598c3ddf747e68c583712f831154216bc538cca5bd5c5d14a8b9f2c76cd179b972eb9bbe062b6ec715ce21619261ca00c83f2d9c8b5d3f5bd9442575fbec8db221aec3dbe162dabd7b2002204aa8e3afdef401746a2a6f6591aaa2a8b3c7e08340dd9429f2ffc3cd47ab');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('tokens',3);
INSERT INTO sqlite_sequence VALUES('audit',11);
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
COMMIT;
