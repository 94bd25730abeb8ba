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
INSERT INTO _sqlx_migrations VALUES(1,'0001_initial','2026-12-26 09:54:36',1,X'6b9d8e8d3443605dbcfd86a89375460cac9ad5ba81cfced93a36cd61ecf5af7d90ced195cc9ecf9292fa7e674dc1bf17',26622160);
CREATE TABLE farm (
    identity     TEXT    NOT NULL,
    last_run     INTEGER NOT NULL,
    last_job     INTEGER NOT NULL,
    last_attempt INTEGER NOT NULL
) STRICT;
INSERT INTO farm VALUES('2d59068b68872ed4',0,0,0);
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
INSERT INTO tokens VALUES(1,'4ea940e9be954f832a45a466e55f3f9ceefcdb3c70b3e431b044fc18bd055877','admin','superuser','[]',1,1798278876071918,NULL);
INSERT INTO tokens VALUES(2,'e5db4773601fc963c0bbc2d70a9158c773480b0958c543d565fa0d1e9232c68c','worker','worker','[]',0,1798278876076350,NULL);
INSERT INTO tokens VALUES(3,'00f9aabbdaf7ef1128d011ad0a54dfd59fe62945a178a5b78191c7854fad0aed','dashboard','viewer','[]',0,1798278878360490,1800870878360490);
CREATE TABLE users (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    name       TEXT    NOT NULL UNIQUE,
    role       TEXT    NOT NULL,
    projects   TEXT    NOT NULL,
    created_at INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    password   TEXT    NOT NULL
) STRICT;
INSERT INTO users VALUES(1,'ann','member','["site"]',1798278878327166,1798278878327166,'$argon2id$v=19$m=19456,t=2,p=1$/Gh9pQE54A+0+5YJciHkqQ$3SODMurUGDLR5NzrA+OIO7IK5BN45As3hmt3rKUUuMM');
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
INSERT INTO credentials VALUES(1,'f174d29c84238d87e5379c7317130e16ea6c351ee418ac54aee60d2ca7f159ca','old','b2d87ff448506dda53dfb1b2fe6981aa',0);
CREATE TABLE audit (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    done_at  INTEGER NOT NULL,
    actor    TEXT    NOT NULL,
    identity TEXT,
    action   TEXT    NOT NULL,
    subject  TEXT    NOT NULL,
    detail   TEXT    NOT NULL
) STRICT;
INSERT INTO audit VALUES(1,1798278876073338,'tally',NULL,'create_token','token 1','admin: superuser');
INSERT INTO audit VALUES(2,1798278876076949,'tally',NULL,'create_token','token 2','worker: worker');
INSERT INTO audit VALUES(3,1798278876307325,'admin','{"token":1}','submit','run 1','in site');
INSERT INTO audit VALUES(4,1798278876705210,'worker','{"token":2}','enrol_worker','worker old','ledger b2d87ff448506dda53dfb1b2fe6981aa');
INSERT INTO audit VALUES(5,1798278877272778,'admin','{"token":1}','submit','run 2','in default');
INSERT INTO audit VALUES(6,1798278878327166,'admin','{"token":1}','create_user','user ann','member of site');
INSERT INTO audit VALUES(7,1798278878371223,'admin','{"token":1}','create_token','token 3','dashboard: viewer');
INSERT INTO audit VALUES(8,1798278878424087,'admin','{"token":1}','set_config','setting effort.budget','set, from 0.2 to 0.5');
INSERT INTO audit VALUES(9,1798278878484803,'admin','{"token":1}','set_resource','resource licence','set, from nothing to 2');
INSERT INTO audit VALUES(10,1798278878524203,'admin','{"token":1}','reserve','reservation 1','1 of licence for site until 2099-01-01T00:00:00.000000Z');
INSERT INTO audit VALUES(11,1798278878565176,'admin','{"token":1}','submit','run 3','in default');
CREATE TABLE workers (
    id                 INTEGER PRIMARY KEY,
    name               TEXT    NOT NULL,
    info               TEXT    NOT NULL,
    memory_total_bytes INTEGER,
    seen_at            INTEGER NOT NULL,
    standing           TEXT    NOT NULL
) STRICT;
INSERT INTO workers VALUES(1,'old','{"name":"old","ledger":"b2d87ff448506dda53dfb1b2fe6981aa","version":"0.1.0","slots":2,"systems":["x86_64-linux","i686-linux","x86_64-v1-linux","x86_64-v2-linux","x86_64-v3-linux"],"features":["benchmark","big-parallel","kvm","nixos-test"],"mandatory_features":[],"runs_commands":true,"nix":"2.8.0","can_fetch":true,"cpu_score":1000.0}',2147483648,1798278876716354,'{"admission":"active","note":null,"projects":{},"resources":{},"doubts":[]}');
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
INSERT INTO runs VALUES(1,1,'nightly','admin',1798278876305720,'{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}',0,0,'failed',0,0,0,'{"sponsor":{"token":1}}',1798278876864922,'{"blocked":0,"queued":0,"running":0,"succeeded":1,"failed":1,"skipped":1,"cancelled":0}');
INSERT INTO runs VALUES(2,2,NULL,'admin',1798278877272394,'{"build_request":true,"attached":true,"fail_fast":true,"timeout":null,"max_silence":null}',0,0,'succeeded',0,0,0,'{"sponsor":{"token":1}}',1798278878024114,'{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}');
INSERT INTO runs VALUES(3,2,NULL,'admin',1798278878564914,'{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}',0,0,'running',0,0,0,'{"sponsor":{"token":1}}',NULL,'{"blocked":1,"queued":0,"running":1,"succeeded":1,"failed":0,"skipped":0,"cancelled":0}');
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
INSERT INTO jobs VALUES(1,1,1,'make','build',NULL,NULL,'succeeded',0,1798278876305720,1798278876777059,1,1,NULL,'{"outputs":[{"path":"out","digest":"9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004","bytes":5}]}','[]','{"name":"make","package":"make","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","echo made > out"],"outputs":["out"]}}}');
INSERT INTO jobs VALUES(2,1,1,'fail','build',NULL,NULL,'failed',0,1798278876777059,1798278876864922,1,1,1,'{"failures":1,"failed_on":[1],"message":"exited with status 2","released_by":1}','[1]','{"name":"fail","package":"fail","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","exit 2"]}}}');
INSERT INTO jobs VALUES(3,1,1,'skip','build',NULL,NULL,'skipped',0,NULL,1798278876864922,0,NULL,NULL,'{"message":"it depends on fail (job 2), which failed"}','[2]','{"name":"skip","package":"skip","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO jobs VALUES(4,2,2,'place','build','dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv','x86_64-linux','succeeded',0,1798278877272394,1798278877759880,1,1,NULL,'{"produced":{"outputs":{"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place":128}}}','[]','{"name":"place","package":"place","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","outputs":{"out":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"},"max_silence":7200.0}}}');
INSERT INTO jobs VALUES(5,2,2,'hello','build','26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv','x86_64-linux','succeeded',0,1798278877759880,1798278878024114,1,1,4,'{"produced":{"outputs":{"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello":136}},"released_by":4}','[4]','{"name":"hello","package":"hello","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv","outputs":{"out":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello"},"inputs":["/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"],"max_silence":7200.0}}}');
INSERT INTO jobs VALUES(6,3,2,'running','build',NULL,NULL,'running',0,1798278878564914,NULL,1,1,NULL,'{}','[]','{"name":"running","package":"running","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","sleep 100"]}}}');
INSERT INTO jobs VALUES(7,3,2,'blocked','build',NULL,NULL,'blocked',0,NULL,NULL,0,NULL,NULL,'{}','[6]','{"name":"blocked","package":"blocked","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO jobs VALUES(8,3,2,'queued','build',NULL,NULL,'succeeded',0,1798278878564914,1798278878594722,1,1,NULL,'{}','[]','{"name":"queued","package":"queued","requirements":{"ability":"commands","features":["kvm"],"cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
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
INSERT INTO attempts VALUES(1,1,1,1,1798278876716354,0,1798278876777059,'succeeded','{"project":1,"kind":"build","history":"1/make","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.410634,"missing_bytes":0,"missing_paths":0,"cpu_score":1000.0}','{"at":"2026-12-26T09:54:36.777059Z","outcome":"succeeded","exit_code":0,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.003665874,"secs":0.008611036},"build_secs":0.003980975,"cpu_secs":0.001677646,"peak_bytes":12922880,"disk":{"bytes":5,"paths":1,"offset_secs":0.017807992,"secs":0.000803597},"upload":{"bytes":5,"paths":1,"offset_secs":0.018611669,"secs":0.016930056}},"output_bytes":5,"outputs":1,"neighbours":0.0}');
INSERT INTO attempts VALUES(2,2,1,1,1798278876811573,0,1798278876864922,'failed','{"project":1,"kind":"build","history":"1/fail","cores":1,"predicted_bytes":12922880,"predicted_secs":0.003980975,"is_guess":true,"waited_secs":0.034514,"missing_bytes":0,"missing_paths":0,"cpu_score":1000.0}','{"at":"2026-12-26T09:54:36.864922Z","outcome":"failed","message":"exited with status 2","exit_code":2,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000903043,"secs":0.005097909},"build_secs":0.009341336,"cpu_secs":0.001940527,"peak_bytes":12922880},"output_bytes":0,"outputs":0,"neighbours":0.0}');
INSERT INTO attempts VALUES(3,4,1,1,1798278877272394,4562944,1798278877759880,'succeeded','{"project":2,"kind":"build","history":"nix/place\tx86_64-linux","cores":1,"predicted_bytes":12922880,"predicted_secs":0.003980975,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":1000.0}','{"at":"2026-12-26T09:54:37.759880Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.001246467,"secs":0.075470808},"build_secs":0.299881809,"cpu_secs":0.015701176000000004,"peak_bytes":4562944,"upload":{"bytes":128,"paths":1,"offset_secs":0.394321615,"secs":0.046223846}},"output_bytes":128,"outputs":1,"neighbours":0.0}');
INSERT INTO attempts VALUES(4,5,1,1,1798278877881260,0,1798278878024114,'succeeded','{"project":2,"kind":"build","history":"nix/hello\tx86_64-linux","cores":1,"predicted_bytes":10136235,"predicted_secs":0.151931392,"is_guess":true,"waited_secs":0.12138,"missing_bytes":0,"missing_paths":0,"cpu_score":1000.0}','{"at":"2026-12-26T09:54:38.024114Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000638377,"secs":0.024010844},"build_secs":0.040558642,"cpu_secs":0.012929153999999998,"peak_bytes":4689920,"upload":{"bytes":136,"paths":1,"offset_secs":0.0707734,"secs":0.024954383}},"output_bytes":136,"outputs":1,"neighbours":2.220446049250313e-16}');
INSERT INTO attempts VALUES(5,6,1,1,1798278878564914,778240,NULL,NULL,'{"project":2,"kind":"build","history":"2/running","cores":1,"predicted_bytes":8774656,"predicted_secs":0.040558642,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":1000.0}',NULL);
INSERT INTO attempts VALUES(6,8,1,1,1798278878564914,0,1798278878594722,'succeeded','{"project":2,"kind":"build","history":"2/queued","cores":1,"predicted_bytes":8774656,"predicted_secs":0.04218098768,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":1000.0}','{"at":"2026-12-26T09:54:38.594722Z","outcome":"succeeded","exit_code":0,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000704562,"secs":0.000933991},"build_secs":0.003618515,"cpu_secs":0.001485164,"peak_bytes":12922880},"output_bytes":0,"outputs":0,"neighbours":1.0}');
CREATE TABLE decisions (
    first_attempt INTEGER PRIMARY KEY,
    last_attempt  INTEGER NOT NULL,
    made_at       INTEGER NOT NULL,
    pack          BLOB    NOT NULL
) STRICT;
INSERT INTO decisions VALUES(1,1,1798278876716354,X'28b52ffd602a020d0e00f69d5724308b380745686db1d024238e3620bf49910e57d633d30c23c37eb5bfc68452d010064b084c004d004a003d094ee927cb85e657923009c69a45ffb6637f9de54616c14d4e71b2bcfea1b917a5af3f2f5e2f192263e4eb0a4cc0d22402896651264007d8a251104a826814a65cdffb95e85b8ab87b4f0593fbc1e14096a52fe7796e72bca19f90b68ef7f6f15551fad972a5d9789ed2f35705a3eb95536f42e40c243f265cb96040adb9801d24b75b06cbd82623cc78d06e195f8cdf84c0915b3cdc1bb9875af3c381db4e554d224d5fcaa29f1ddf749e8d0f46e2e3f07bdc57a29f949e1bdc9ed051fa8ed09416ce2fe6407e1e077d2d34f4d2e44cc9104ef28be7db87be25867c317de457b5f00055b550f5839f0327a948a05ba841bd1263806e4e177d314bc31226c194db6de4ebfa073ac8e34e35f4d3111bbe2a66f95030cda260049844711e648c386ac84db2e44c52632cd13b93d4be7892ad012620208267c9f91973580df7e53498caedab9a84bd7294f3c0cb971278322e38600950e89a19d387ace9918866df3614b946722f6be6f52d545079b1674174820c3713c87165ce0085b917c8207ee770728b52e9a6088931fd0cf26d0c2a5b52');
INSERT INTO decisions VALUES(2,2,1798278876811573,X'28b52ffd60d5023d1000a6e16123206dac03710862f38c34eb31af02526020c515891c20228c803eb8ff19420d1030048b56005a005500ef4732680822345d1982950afcd14e7bb243bf8a45214c2d49fbc355d6ef7bb28303fa4d49d29e6f8f78f091d1f7cd23df3ebb31a5e37b854491586b812c4953128d51080b0b602b60618abdbdf297b5d708ea5af98f3b319c768d68700deee8eb16da69e371c3f330e33b350f941aeae4e89b50306ac1248abea67fb4f7778a12569e52e5030812cc66d0c81321c179b5071a6276859cd0533eda065f85282a0bbe4ba1105621277c178641182691b490520829c9a29682a856213b5ce486becb8aa42f4bda69950f750dcb273a64e3fa69e077b5d3477bbfc89546f868afd2a11147fa552e76d340e7cbb0d01e498ece8e519adfa60f33da6bd48daf5a2c1863d86acd7c00d3c4302944b1c5e8c74569b215213beffb5556424954d315b2e3fbf626c24603ff5868a70df2e13b754fc642599285a250167311534235f69b1d39297a4aad762745efdbd2acedceabcd7091df1f938b0c1ba772e4100331202082e788de0177908179713fdbc609941b1031e2272c07804c41b54b0978322c1813815f5e8da1bce1a7eb90d6a18227631d4518e0cc600b0e68a2d16cc41e207fc138c4b4f9283f7c25d788dc5b9379a10ed5355eec2cf4d884e32b140c15786fd529828db7e2085071670bf288df38a4d222a95c0b1859765352');
INSERT INTO decisions VALUES(3,3,1798278877272394,X'28b52ffd60d20205100006e05d24208d560730047b81dc8856cc8c419690b8487145220788f801547b6a4a41570003419c0852005500500010e171af03bb0a7cc25e996e539f180c936098c5c21eb7673f9de94a36801d8566657af60807e37c9efee23c3be5089d92a72b2c8cb21a2bd150d8b2608c4260ac80a508602cb5cedefba4b0f7e370f77e1211c32b77c4a345969fa7b6c05e236e1f312ee4297a11428fa6fb3c2d1a8c72308aaa8eeb27ecfc14c9097b29d47be04002ca902a97222434ae7980212837dc04a6d35536504a5167c1934aa8869ba0b073840cd8096bad84620d57d2e4b2f3c4503cd0d352d86bcf58dbdb19a564bec6f1c127057b9db0b393db55c2097bcfa63e2beb936a92df83cd13c302fb03b54a594a883e718d0b61ef87234fcae1588b590af6e8530051c4102d05e1d89692701bf7d495a107a62d9dfd4918795ad81ffc6481bd3ea6c353c44c218e85a13896c6a2582d824ea7253bca4f831ed7a0c73d31449bbd71cd9026d77d1235b9f035bd4f8384b54267692c0235202042e220b93b745802a186bfa42d2302c50d404280e309df070e80c310f07958304602c0ba1ad3e24bb4a10eb516257832e82892016e065be1800619cd46ec01a52e184f4c9b8fb287afe21ac9fdf5334fb4505dc98b95851e9c70e40ac5a102efb5c253501a77ed085891570b72d18337b4095468983dc0a2a7db48c07cdb24a18a2505');
INSERT INTO decisions VALUES(4,4,1798278877881260,X'28b52ffd60f502b5100026a26324306d9c0330007bd9562fc3c17d0de946a644bad8f1b30e645834be1bb17c2c2223b8140e58005b0057004b3b4b94013f1e02c4bd8fd753e091f6c972a379650b4b14ab61daa5edd8d7b35cc806f023a93859be3de279529cae87a4f876c90e1921d72bac46618e932896c624da6221344a80c2021a65296fefbd32ed3d3db87b1f09933b82e11ccbd3d52db44fc7b30c49dac6b582a447315aee7455160b5b162cc192d53e1f9e8fb4f3b582f1f54aaaf7e0f1082437265c8990103dcd030c21b9df26b08ccf6483eb4ad65a6cc682ebe22889a2df265c1dc649168b44efd128cee2302c59addf421c5c7e5c1b36515765699f1da5e9a08d128444c8b104bd2b6b9f91767ee0f6842fd2de319ad3c2795d0e3204bde8cab0d03e516e4a869092579ed236da7b62c735b128cdc2166b90bc560c0f0055c550b1d560c9b105df46cfb527530f2c9d3a0b5320eeb790ebdb21f81cd7443bf41e59689f8ce870ad9865c3619ac561140c535c848c8f86fc489e1c353d8e9a9e2b53b2dba3a7b9e1e03e8f540eee83a2dea901be390334202002226092dc1d95581223351c45db4b09541bd81801d984878696c93e2d7018629fc7056325d04c576356dc0a372cc2d6af80d7631d5018e06660660e7e90d16cc43bf8e40277c410cd806fa4fcf0d5b846729fadcc236da8aef162cc42ef4c38ba4261a800f7c67e318c9cc1853e2f90430fddd04dc0ba61f2812c0e6ba35b762b52');
INSERT INTO decisions VALUES(5,6,1798278878564914,X'28b52ffd60300845140066a36724306bac03c0880ac929d7a0e40f1524050e3abaeb996986d0aa8f88470aa11a4a0a8c30045c005d005b008b2158c34de068326009223cdc2bc1ae02a7dc2bd385ea57b33488a65912eed1b6ecaf33ddc706f0a393ac4ceffef06024e7d79f48de9db283cac7d71514a4519805d1124e595cc310982420410298842577effd5adc7b4adcbda70295728c13fde21a6dc3bd273bbe988551148ae61efa552d5eb91f188e63797e390beed5f1961145dbf8aa9e084e8ca63bbf128569cbc294fab89e72e7af2a4ad84ba7de030912506ed4b81421017acd03ec40b9e1263095afb24195050fef8b27daeed06b6e3871dfa9ca890b1fa8773244582b94920483280882b986fb70e2b2f4c52073fa4a12eeb565549d6765141ff271387ae017e25e29777e71bb4648b9b784eadc58bf9813f97920f4b5a89a3b43369c5a709f93130055b5a8fa7183a4f30b51daa262544ea6fde0c3742e0a638830c6893646d11ad690a43506a0aa1688d25695481a1c394963112ef4bebeeefe44e8f862dc1f5819b2e1ab62a68da63089a6281424711ea8943af2a33c9d693ec61077679a0154a841a1314c09cacc58d814144b6b4082a548913d1268d32c8a82208a8c80098c11d184131fc54c40160efa0f2005f36e25483c12da7377d8cbc7a20fbb8ddc8417452386ce53e9f713734b1f807b001a2afda590b3de8bdfea70052a64823ecb63510c0878ba079dc65091fadd29592f3ac007da045fbf8ee97fd2c101a09abc14065526f49a28289e607882a985e8f3c2b9406e82b44f3bdb0f1302636e33a1c6ff5f71ce1a93367405bb9e3ed8bf5415a2263ea98c6ac231538a084c3bc9ea594f244737174c07d89d6644c8731504002d9770867e217d8a02c90b7248305a72312838ae02');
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
INSERT INTO rollups VALUES('project',60,1798278840000000,1,0,'',2,0.44514799999999998814,0.410633999999999999,1,0.1140540000000000026,0.0036181730000000001355,1473906.1555200000293,1,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',60,1798278840000000,2,0,'',4,0.12138000000000000178,0.12138000000000000178,0,0.66014799999999995705,0.030115494000000003066,3279550.3575039999558,3,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',900,1798278300000000,1,0,'',2,0.44514799999999998814,0.410633999999999999,1,0.1140540000000000026,0.0036181730000000001355,1473906.1555200000293,1,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',900,1798278300000000,2,0,'',4,0.12138000000000000178,0.12138000000000000178,0,0.66014799999999995705,0.030115494000000003066,3279550.3575039999558,3,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',7200,1798272000000000,1,0,'',2,0.44514799999999998814,0.410633999999999999,1,0.1140540000000000026,0.0036181730000000001355,1473906.1555200000293,1,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',7200,1798272000000000,2,0,'',4,0.12138000000000000178,0.12138000000000000178,0,0.66014799999999995705,0.030115494000000003066,3279550.3575039999558,3,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',86400,1798243200000000,1,0,'',2,0.44514799999999998814,0.410633999999999999,1,0.1140540000000000026,0.0036181730000000001355,1473906.1555200000293,1,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('project',86400,1798243200000000,2,0,'',4,0.12138000000000000178,0.12138000000000000178,0,0.66014799999999995705,0.030115494000000003066,3279550.3575039999558,3,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('task',86400,1798243200000000,1,0,'nightly',0,0.0,0.0,1,0.1140540000000000026,0.0036181730000000001355,1473906.1555200000293,1,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('worker',86400,1798243200000000,1,1,'',0,0.0,0.0,1,0.1140540000000000026,0.0036181730000000001355,1473906.1555200000293,1,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES('worker',86400,1798243200000000,2,1,'',0,0.0,0.0,0,0.66014799999999995705,0.030115494000000003066,3279550.3575039999558,3,0,0,0,0,0,0,0,0);
CREATE TABLE targets (
    id         INTEGER PRIMARY KEY,
    run        INTEGER NOT NULL,
    attribute  TEXT    NOT NULL,
    derivation TEXT    NOT NULL,
    outputs    TEXT    NOT NULL,
    job        INTEGER,
    UNIQUE (run, attribute)
) STRICT;
INSERT INTO targets VALUES(1,2,'hello','"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv"','{"out":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello"}',5);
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
INSERT INTO paths VALUES('dpny69k6r69hyg02v9qy9nqp1v334il6','{"path":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","nar_hash":"6305c317be5c666467147aa3e3692b6ed0e4230fa891b65af08c6457bb60fe98","nar_bytes":376,"ca":"text:sha256:1mwj68yfd3xmvjkyzi00yppn3l7alv71q8cjxagikg6sdwb2vxlg"}','25c06dd1fcfd7c5f2a6b92914e731ca5a19b68f00dcf9186f7a11c8787a5ae04',231,'{"path":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","outputs":{"out":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"},"system":"x86_64-linux","package":"place","allows_substitutes":true,"hash_modulo":"8ff62d166fdabc199fea92211ccea6ead061eff500c4efa7dcb58fe63c3292d7"}',X'28b52ffd607800ed0600720e2e22306b9d0300839203fb267a74d1b55e57438119dc8e0d37edf805869830907a455353b66d9b9929d8a395d39cbe9429bb7ea306bf94c565408f5a7c39aab8a42402240189626340f69188f4b8bdde6d7247ff4c0a7c0be5fa8a820f4a12cc028350dd5105fbf5d7af6bd023890c9aa7b5a5692cd33197c6319f63e69260380e1e0515e235ca46494e4af5a072bda4a42f676dc38bab7098245c0925e7836383a8c6460bd8f63ea6748097016c23926d788f8b2da91ef4400d00129b8d9475fe2c3b180ed805acec30fa8d44c8070c040602038381811106d006');
INSERT INTO paths VALUES('26nkmsc1dfvsjsqnckyyby36287m97mq','{"path":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv","nar_hash":"cbdd9c09ac9b3983031b15b1824b55ab3050b238f4ed98ee9d4f57c71648bad7","nar_bytes":592,"references":["/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv"],"ca":"text:sha256:1cgqkw9ld3g1kjnb8dsqhfb7lspslqm7nqafl3c0xflh5jrkz3zb"}','62098924f671f33a0343588c5b3d2b61d897704a96a4ee236fd79f7eca8df7a0',359,'{"path":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv","outputs":{"out":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello"},"inputs":{"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv":["out"]},"system":"x86_64-linux","package":"hello","allows_substitutes":true,"hash_modulo":"2764b2a07d99cfc977d479b35f714c5f27cad4a0407dacf0d158935c490138e8"}',X'28b52ffd605001ed0a007695482e70277103fcffffffffff3f7a52b2f2bb4b36bedcff43ec5270fe5886ea9504ac3d49df34291325faff40b2854e013b003d003c008b44493044fed68a422e4911775e59d50dc7782cef23584055f42b5aa31ed0174e2bf1b7057477bfcd550768a3017477723c9631baf0b8246d0201f84a053e82d31ecd948665c1895dd097170f2b85448eafb94dc26b32b592e138a8b93b77e775ce8f47222f5bb05222e2a413464838382c91394060c50610322fc16445669e22cba8c98c41522cb67025f2b1049512fceb0fab317a771efde18ef34821541e10777e5954cec3d02868102e7790e3a00639ce03dddddddd1ad47cfa8aca941baeb9e6ce7f82d40dd7ee4b535a07a74f6555037680f963c0a67a11accef909a801c6eec124f8973efe4cca8b0115002ba4183fdbf90feec1478bbdd3cc60eca5285a2accbd40e26084110930dedd61b000bb4a13048f44c8070c040602038381811106d006');
INSERT INTO paths VALUES('9i1x0p3jd45y6ciyj95yjy5g95aah92m','{"path":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place","nar_hash":"aa68c5d1cacffbfd27703c9b2dd87008393640946c7b31d0b706ad2a03e4ec3e","nar_bytes":128,"deriver":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv"}','aee65b3ae4dc4645062fefec01f758ef03fc8cdbddc140cddb5283c9d394ee01',86,NULL,X'28b52ffd20806d0200a204101870653306225a166d06865f6cfeffffb52c5dbfd21f60760aff7fb2ba70149723db4e44fb72dfc31e566c242675e13fa1c01e8cac7e65e5e41a535c00f73602091400031821843016da');
INSERT INTO paths VALUES('av121qp2vf75h3b7k8vmnlhfiip0pxi1','{"path":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello","nar_hash":"ad9d48bc15c2f5a3aa03c32a8790d7afdf8386b775c2b5978cc22254b07d3795","nar_bytes":136,"deriver":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv"}','13edc6f8f0461ea10acb91ea09a78e232389d7d7aad5bf56ee01da52007a6154',103,NULL,X'28b52ffd2088f502003205121a70c71a03013a24912e13a8b170f4c7550507b1efb41d2e3fb329ff3f33f234ad936ccf8bba4e742e012b8385b930aa8f3539422075e33f0587bd7899f81b9485c694266468f0240800c7601818080c040602038381811106d006');
CREATE TABLE holdings (
    shelf   TEXT    NOT NULL,
    name    TEXT    NOT NULL,
    bytes   INTEGER NOT NULL,
    used_at INTEGER NOT NULL,
    PRIMARY KEY (shelf, name)
) STRICT, WITHOUT ROWID;
INSERT INTO holdings VALUES('artifacts','9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004',5,1798278877107719);
INSERT INTO holdings VALUES('artifacts','9i1x0p3jd45y6ciyj95yjy5g95aah92m',86,1798278878411379);
INSERT INTO holdings VALUES('artifacts','av121qp2vf75h3b7k8vmnlhfiip0pxi1',103,1798278878411380);
INSERT INTO holdings VALUES('artifacts','26nkmsc1dfvsjsqnckyyby36287m97mq',359,1798278878411381);
INSERT INTO holdings VALUES('artifacts','dpny69k6r69hyg02v9qy9nqp1v334il6',231,1798278878411382);
INSERT INTO holdings VALUES('logs','4',58,1798278878411383);
CREATE TABLE lessons (
    pack BLOB NOT NULL
) STRICT;
INSERT INTO lessons VALUES(X'28b52ffd60073eed28009a40140b235067a2074dc1baca96ff6d0bfe8174d0a35179ae03326e21453276670a38e0a8aa0a6baa00ac00a6004f130cc84b85329f3cef6c04f7f0cf6c3ad839a59e6a03ee4430ca21fe9388ef6caab559e88c2f37c998284e02dd74542e3073c3fda749260239c9a6d51ebb57f04c7e228d6ce64606dcf9d259e25c14ba9191f6137129e8358cc4ccccca803b97a7336122524684691e1113497436391718ee0335860384f20cf2bc833008cd01a1917323b84f43e3a2d0f99b6a6570d7467099779a4d0c2e7596a734227446b911dc0919a2940973a3cddda92ed0dcc48c62d8e470290335c946700be7f71efd440219363a4805326c047779a2c1f389a741d8741c8919e9a67a1ccf3408d36c3a8ee3a8ccdc15ab9917edc56b5ef0e1a1870a142856b07acf31e5ccadc5ce8d947f7000621449e00c61ee001de054bb3fc5963f76eddc7b2a89d22938a0302c25c448251a14f41ae9382adc67006c94eaa29043a1665333bf89e14e2995c4a65ae7fc2481e6262921e6f053890f1395c32f9be0cece8aa60aedf16b8f9762cd55bb4dbc8915dccd5c72af99552bb0e65c53eeb5864b23727803a1f369949b6a65661a854254a1d3004de796abf6ee021b7027657e69964d07272e2c03ee121fc4a6b5ff3887f88f6340e8fc03847240994ffed94879100e6874108c32a7b2a855b0538bb1c57a716baf504a44d8546534f0ccad9af2568d29ef8384bec14605e7d58a9daf447cc7e1aef7dc7b70e913e99432d2866eaaf5606e0eb5d65a7d39e59d2a5bcc5b734fb1e61ebb56ce8ead42b1a2d99753deea155dbc5ebddc484765ce9b732fd4f3a258a9d246ceb9113c8ebab831e3023f4d94c33f8ea121b0516ac3803b9f26f9074924f1a19bea73e60a8c29c5dcaaad572cf6eede74ac00a59abf557005f4051f07608a40350153ac36ade676ee76ecdecc98da08ee23e2848ca3df2b8ac7bc5cb3c556c1b93b6e76e59e6be71c3b6ebe9a7380f0a8b1a13186d0d08888240549211d60020986886c930e1240f0509406510e62143288208488314424064928c1c8c8c8686a39901c328ec490c34125e0496fc2bb2657f0b7a4be3ee032f6e5827b298b86b2b52bdb4b781ef5b0ea15c95c6707c0e7923a66a953c382a83eae82859a27b118791a9b01277e39f4b2b826a344785e855768261f14d64390870f1fd675e0ff8385ce03992dc0cd8c742d23dd8c1cdd5dec0b02e08dc0e0f6898a4651bf69ac4b0d187467c8a45cb9b9ad7f32069e87097d4fcac4107a97383aaacb8eab21bdf286b86f750dfafff3645246597daef02b824a1092ab64d626c2c5267d58fe55bf42391c69453179b03c248d157887996ad1ebc6859adfe3e149a359d9f762c9d966d4507bc8b74410fff1fea7a98f8b9443d0d23f802297d05cc9c61b6ed742306f048991c3572dd82aad29672e4b2af91cfdcc3ed8cd9eaed95a6eb28557ea0dcf5aedccc804e4495a6a16bc6399feffd89cb56338d49ab52c80dcec9ce68a0af966dd39443cfdd3f451be689eb3e9c89b95c879245ebb87143fb91e6811c4cdb423266627ccc2c522240ffd24be234592118b35aa85c7a946fb4e511e54113c31c8c7a81925fa0b63130c03233e63da6aa1dedfaa4f0b2059a62e5d7db99433028b930b86f8242d7ec4461409a1815f1f64e3c65573a999378e70b1ccd37675f50960382b7ba5ba33358203b20e8fbb4a79895735e14bf4638d01134999dbe8e4b3c5f0ad6c90551846d4a59c412e6da1de5e55bf813e3433bcd97831da749c9d404309fe14de372c01fd552ae35bb925f616ebc83e88d46d3b45a2ff7093af2a');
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
