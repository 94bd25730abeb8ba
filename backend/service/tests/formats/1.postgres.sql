SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE public.attempts (
    id bigint NOT NULL,
    job bigint NOT NULL,
    number bigint NOT NULL,
    worker bigint NOT NULL,
    started_at bigint NOT NULL,
    peak_bytes bigint NOT NULL,
    ended_at bigint,
    outcome text,
    context text NOT NULL,
    ending text
);
CREATE TABLE public.audit (
    id bigint NOT NULL,
    done_at bigint NOT NULL,
    actor text NOT NULL,
    identity text,
    action text NOT NULL,
    subject text NOT NULL,
    detail text NOT NULL
);
ALTER TABLE public.audit ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.credentials (
    id bigint NOT NULL,
    hash text NOT NULL,
    worker text NOT NULL,
    ledger text NOT NULL,
    removed bigint NOT NULL
);
ALTER TABLE public.credentials ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.credentials_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.decisions (
    first_attempt bigint NOT NULL,
    last_attempt bigint NOT NULL,
    made_at bigint NOT NULL,
    pack bytea NOT NULL
);
ALTER TABLE ONLY public.decisions ALTER COLUMN pack SET STORAGE EXTERNAL;
CREATE TABLE public.farm (
    identity text NOT NULL,
    last_run bigint NOT NULL,
    last_job bigint NOT NULL,
    last_attempt bigint NOT NULL
);
CREATE TABLE public.holdings (
    shelf text NOT NULL,
    name text NOT NULL,
    bytes bigint NOT NULL,
    used_at bigint NOT NULL
);
CREATE TABLE public.jobs (
    id bigint NOT NULL,
    run bigint NOT NULL,
    project bigint NOT NULL,
    name text NOT NULL,
    kind text NOT NULL,
    derivation text,
    system text,
    state text NOT NULL,
    prioritized bigint NOT NULL,
    ready_at bigint,
    ended_at bigint,
    attempts bigint NOT NULL,
    worker bigint,
    released_by bigint,
    progress text NOT NULL,
    needs text NOT NULL,
    definition text NOT NULL
);
CREATE TABLE public.leader (
    epoch bigint NOT NULL,
    address text
);
CREATE TABLE public.lessons (
    pack bytea NOT NULL
);
CREATE TABLE public.notices (
    id bigint NOT NULL,
    run bigint NOT NULL,
    channel text NOT NULL,
    failures bigint NOT NULL,
    due_at bigint NOT NULL
);
ALTER TABLE public.notices ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.notices_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.passes (
    hash text NOT NULL,
    kind text NOT NULL,
    holder text NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE public.paths (
    hash text NOT NULL,
    info text NOT NULL,
    file_hash text NOT NULL,
    file_bytes bigint NOT NULL,
    summary text,
    file bytea
);
CREATE TABLE public.projects (
    id bigint NOT NULL,
    name text NOT NULL
);
ALTER TABLE public.projects ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.projects_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.reservations (
    id bigint NOT NULL,
    ended bigint NOT NULL,
    reservation text NOT NULL
);
CREATE TABLE public.rollups (
    per text NOT NULL,
    step_secs bigint NOT NULL,
    start bigint NOT NULL,
    project bigint NOT NULL,
    worker bigint NOT NULL,
    task text NOT NULL,
    started bigint NOT NULL,
    wait_secs double precision NOT NULL,
    longest_wait_secs double precision NOT NULL,
    failed_jobs bigint NOT NULL,
    slot_secs double precision NOT NULL,
    cpu_secs double precision NOT NULL,
    memory_byte_secs double precision NOT NULL,
    succeeded bigint NOT NULL,
    failed bigint NOT NULL,
    timed_out bigint NOT NULL,
    out_of_memory bigint NOT NULL,
    lost bigint NOT NULL,
    stalled bigint NOT NULL,
    worker_fault bigint NOT NULL,
    cancelled bigint NOT NULL,
    deferred bigint NOT NULL
)
WITH (fillfactor='70');
CREATE TABLE public.runs (
    id bigint NOT NULL,
    project bigint NOT NULL,
    task text,
    submitter text NOT NULL,
    created_at bigint NOT NULL,
    options text NOT NULL,
    triggered bigint DEFAULT 0 NOT NULL,
    hidden bigint NOT NULL,
    state text NOT NULL,
    prioritized bigint NOT NULL,
    expecting bigint NOT NULL,
    retried bigint NOT NULL,
    terms text NOT NULL,
    ended_at bigint,
    counts text NOT NULL
);
CREATE TABLE public.settings (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.shared_jobs (
    run bigint NOT NULL,
    job bigint NOT NULL,
    project bigint NOT NULL
);
CREATE TABLE public.targets (
    id bigint NOT NULL,
    run bigint NOT NULL,
    attribute text NOT NULL,
    derivation text NOT NULL,
    outputs text NOT NULL,
    job bigint
);
ALTER TABLE public.targets ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.targets_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.tokens (
    id bigint NOT NULL,
    hash text NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    projects text NOT NULL,
    trusted bigint NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint
);
ALTER TABLE public.tokens ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.tokens_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.users (
    id bigint NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    projects text NOT NULL,
    created_at bigint NOT NULL,
    changed_at bigint NOT NULL,
    password text NOT NULL
);
ALTER TABLE public.users ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.users_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.workers (
    id bigint NOT NULL,
    name text NOT NULL,
    info text NOT NULL,
    memory_total_bytes bigint,
    seen_at bigint NOT NULL,
    standing text NOT NULL
);
INSERT INTO public._sqlx_migrations VALUES (1, '0001_initial', '2026-12-29 04:37:40.901435+00', true, '\x5b6c220561c690ab51bf82a6b7fd9c2e3f53e917d8f01599d53175317d1e3d14c7f39dd24e76a4031a8add208df2926e', 245772744);
INSERT INTO public.attempts VALUES (1, 1, 1, 1, 1798519061568846, 0, 1798519061622073, 'succeeded', '{"project":1,"kind":"build","history":"1/make","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.189989,"missing_bytes":0,"missing_paths":0,"cpu_score":1000.0}', '{"at":"2026-12-29T04:37:41.622073Z","outcome":"succeeded","exit_code":0,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000277519,"secs":0.000858427},"build_secs":0.002841659,"cpu_secs":0.001439945,"peak_bytes":11452416,"disk":{"bytes":5,"paths":1,"offset_secs":0.009211402,"secs":0.000695882},"upload":{"bytes":5,"paths":1,"offset_secs":0.009907434,"secs":0.018876283}},"output_bytes":5,"outputs":1,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (2, 2, 1, 1, 1798519061630291, 0, 1798519061663631, 'failed', '{"project":1,"kind":"build","history":"1/fail","cores":1,"predicted_bytes":11452416,"predicted_secs":0.002841659,"is_guess":true,"waited_secs":0.008218,"missing_bytes":0,"missing_paths":0,"cpu_score":1000.0}', '{"at":"2026-12-29T04:37:41.663631Z","outcome":"failed","message":"exited with status 2","exit_code":2,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000499826,"secs":0.001683681},"build_secs":0.016794146,"cpu_secs":0.001598524,"peak_bytes":11452416},"output_bytes":0,"outputs":0,"neighbours":2.220446049250313e-16}');
INSERT INTO public.attempts VALUES (3, 4, 1, 1, 1798519061966882, 0, 1798519062106318, 'succeeded', '{"project":2,"kind":"build","history":"nix/place\tx86_64-linux","cores":1,"predicted_bytes":11452416,"predicted_secs":0.002841659,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":1000.0}', '{"at":"2026-12-29T04:37:42.106318Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000758279,"secs":0.049643492},"build_secs":0.048240035,"cpu_secs":0.015355225,"peak_bytes":4579328,"upload":{"bytes":128,"paths":1,"offset_secs":0.100615631,"secs":0.018897532}},"output_bytes":128,"outputs":1,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (4, 5, 1, 1, 1798519062174613, 0, 1798519062266276, 'succeeded', '{"project":2,"kind":"build","history":"nix/hello\tx86_64-linux","cores":1,"predicted_bytes":9161387,"predicted_secs":0.025540847,"is_guess":true,"waited_secs":0.068295,"missing_bytes":0,"missing_paths":0,"cpu_score":1000.0}', '{"at":"2026-12-29T04:37:42.266276Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000597137,"secs":0.012158178},"build_secs":0.054170005,"cpu_secs":0.012831545,"peak_bytes":4829184,"upload":{"bytes":136,"paths":1,"offset_secs":0.067191888,"secs":0.008522092}},"output_bytes":136,"outputs":1,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (5, 6, 1, 1, 1798519062603369, 516096, NULL, NULL, '{"project":2,"kind":"build","history":"2/running","cores":1,"predicted_bytes":8078336,"predicted_secs":0.048240035,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":1000.0}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (1, 1798519061215215, 'tally', NULL, 'create_token', 'token 1', 'admin: superuser');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (2, 1798519061219644, 'tally', NULL, 'create_token', 'token 2', 'worker: worker');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (3, 1798519061379110, 'admin', '{"token":1}', 'submit', 'run 1', 'in site');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (4, 1798519061556294, 'worker', '{"token":2}', 'enrol_worker', 'worker old', 'ledger f8d5abd410baca1b3d2a7db9a265d062');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (5, 1798519061967073, 'admin', '{"token":1}', 'submit', 'run 2', 'in default');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (6, 1798519062414914, 'admin', '{"token":1}', 'create_user', 'user ann', 'member of site');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (7, 1798519062462134, 'admin', '{"token":1}', 'create_token', 'token 3', 'dashboard: viewer');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (8, 1798519062494473, 'admin', '{"token":1}', 'set_config', 'setting effort.budget', 'set, from 0.2 to 0.5');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (9, 1798519062531683, 'admin', '{"token":1}', 'set_resource', 'resource licence', 'set, from nothing to 2');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (10, 1798519062565588, 'admin', '{"token":1}', 'reserve', 'reservation 1', '1 of licence for site until 2099-01-01T00:00:00.000000Z');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (11, 1798519062603550, 'admin', '{"token":1}', 'submit', 'run 3', 'in default');
INSERT INTO public.credentials OVERRIDING SYSTEM VALUE VALUES (1, '7e3600cfc2fd7ff1a09e2f0a7bbd329ddd9068e0ae805105614be653091b2a84', 'old', 'f8d5abd410baca1b3d2a7db9a265d062', 0);
INSERT INTO public.decisions VALUES (1, 1, 1798519061568846, '\x28b52ffd6028020d0e0096dd5624208b3a0740c87fb17f2ea6defde5779921475f07061a20dafeffb99f49502d4008014a034c004c004a00cd03b7da79a74a7ca6501049d224daa1b6ecb3efd4881ed6cd4af2ceb737b80725757608cab7cf854c19397b42c3384e138050982690684cb2502c874539344bb2bcbdf54c696f6ada6ebd15db0d8f07a24b9d3d107cd5e38d7686387d40a8d1d965b5734fa5d82ddf6adfb32bcad73aab5684e915cc8d38ea5c3024d74bb00c73fb2963a774bc072c0dfa29e32c59581decf416d0b64e2fb3db25d71b3d51ddadab51a8ea6c49b4734bc80fa412c688849e85d063ab7d5dd4e6f8acf69612531af92c79e242d093ce1c8d76aa7a786e8cd53c5b861ab537b590b3a441f3ec729c0300d7e5b83a5af8c46a3a4a7c2a39a9954a14e2637ed399c251281c0591b4eda791b3b743f141a077abd1ce0fb97076edcec8619a84c30830caf2344c39edd471dd5ceaa92897244afb5351ee6cab2720208247c9f91973580df7e73498caedab82843d7394d3c0cb971279322838b00948e89a99d287d4f44845a3d736545ca359bf6d0c5677de53a8a0f162cb82e804596f269ca3aa9cc185372f9041fc9243e916a5d28b22a063780648b729a44c4801');
INSERT INTO public.decisions VALUES (2, 2, 1798519061630291, '\x28b52ffd60d4023d100096e16123304dac03c110c4e618691de4fb101009bbb3ac28c915431bb1372a9f8f45640497c20156005a005600edfd48080d4185a62b43b0528237da694f76e897490ea514a4fde12aebf73d99c101fda62469cfb74f3cf8c8e8fbe6916f9fbd9892f13dc36298429463256d006989526058005b010a53eced95bfacbd4650d7ca6f04dfc9e1b4ebc4835b70475fd7d04e178f1f9e8715dfa979a0f45027475f464059c9c2147d4ddf68efef1425ac3ca5ca09103498ada091a7c282f36a17b4c4ec0a79a1a77cb411beea50541e7c1126395485bcf01d60988361049011520a21666198651daa55c80c17b9a1afb222e9cb90765ae5435dc3f2890cd9b87e1af85dedb4d1de2f72a51136daab7468c4917e958bdd34d0f93a34b44792a3b36394e6b7e9c38af61af5e2abac8409246bb5660600d3e430a943b1a5e8c74569b215213beffb5d165b946aba42667cdfde44b868e01b0dedf441467ca7eea958120559928164313731255463bfd99193a2a7d46a7752f4be2dcddaeebcda0a17f9bd31b9c8b0712a47100131202082e788de0177908179713fdbc609941b1031e2272c07804c31b54b0978322c1813015f5e8da1bce1a7eb90d6a08227631d4518e0cc600b0e68a2d16cc41e207fc138c4b4f9283f7c25d788dc579379a00ed5355eec2cf4d884e32b140c15786fd529828db7e2085051670bf288df38a0d222a95c0b1855765352');
INSERT INTO public.decisions VALUES (3, 3, 1798519061966882, '\x28b52ffd60d302051000f6df5d24208b580740a8878c6ea475ecb34909c97fd2cac7600e21d16288077e6e0068014208501a520055005100b0f1b837825d034eb157a60bd5afc5f3249e47d1b0c7edd95f67ba9145b0a3d3ac4ccffee0609cd2d75f9c67a70ca133f2758485c1709c27a1346cc1b026693c0b625110ce922c67effd62d85b8ab87b4f0595c22bf783a34196a5af96c05e216e1d31eee3ab7a114e8ea62b7d3d0a4769184b521dd753ecfc55c9097be9d46b10c101ca8f2a97360e20d72cc00e941bee01d3e92a1724895227c15792481aee01c3ce712ae028cf932412d670234d2e475f8e224d5f0bc35e7bc6dadece2823f3358e0f7e29ec95626727b7ab84147b4fa84a2beb57d224bf07a12f850476696a95b29413fde21af7c1de1243be1ca559148da2b047bf020055a5502d0f8e6d917021f7d595a706a66d9dfd4908f96ad81f3c95c05e1d93e1ab62a60f46e3308c66d1284b7ba0336ac98eb2d426c9b549725f3cd166875cf3a3c975a7aa26173ea8575a90b056182998440935202042e220b93b75308ad0bd60da961181e2062021c0f184ef0317c06108f83c2c182381605d8d697126da70875a8f12bc197418c9003703ae7050838c6623f6a052179027c6cd48d9c357718de4fefa99275aa8aee4c5ca420f4e387285e25081f75ae129288dbb7604acc8ab05b9e8c11bda042a34cc1e60d1d36d2460be6d9250c59202');
INSERT INTO public.decisions VALUES (4, 4, 1798519062174613, '\x28b52ffd60e9027d100096216224306d9c0330007bd9562fdb48de87742353225decf8590752f11f1b9d447c3c2223b8140e56005a005600e7883260e9213cdc2bbd9e028fb44f960bcdabc2ac045b0b6b8fb6635fcf72211bc08ea4e264f9f608e74571bafe89e2db253f64845cafa04816c62409853546d1d84268940025095894a5bcbdf7cada7b92b87b1f099fdc110df7589eae6ea17d3e9c6d44d13aaed5133daad172a72bc3188b2d16ca74783ed2ced70ac6d72ba9de03e91148764cb8122101729a07184272bf4d60199dc906d795586b2533165c19cd4ab07e9b70654c93689a85a205f349cdb296652556ebb7100797a5eb924cd45551b4cf8ed174cfc60842e2e3387ade35699f917676e0f6842fd2de119ad3c2795d0ef2f33ce8cab0d03e516e4a869092579ed13ada7be2c7956128922569da23af15430055c550250e8e5c02df42ceb527530f2c9d2e1a85f170bf855cdffec0f7b82eda9ff7c842fb6c44876bc52c1d0cb628188c6189e22264941ab2237972d4e4386a72ae4cc96e879c668783eb3c5239b8ef817aa706f8663420208207cdf1018a343221f74ad9f602817a031b21309b70f1d0269993bf8621f279581006048075f5a58a27c98638b6b5a8e0c5f4824811782e68c1c14c349a8dd883495f209e98361f640f5fc9359a7bec67de28a1b28e172b0b3d9870e40aa5a102efc5c229288dc37604ace8ab05b9e8a11bda042c34cc1ec8e3b030ba65372505');
INSERT INTO public.decisions VALUES (5, 5, 1798519062603369, '\x28b52ffd60bb028d0f0096df5c23206dac03308a41f28cb4ea30af42a4a045936b0c3842d41a0afcc3a61474053010c489520054005100088f7b1fd855e0127b65ba4ebd4a184682c16014f6b83dfbea4c176203d8d16856a6678f70304ee8ea2fceb3537ed00971750546a328ab49240b53286c59088c242041029a642567efbd62d81b7ab87b2f058f5e4d0cafdc118df65886aeda027b7db86dc4b88eabe94518359a2e74c5286b2dc962a98eeb2576be9ae484bd34ea3d7820016547954b11121cd73cc00f941b6e02d3e92a1bd45970b512abe126708c0cf881010c93344db3128b355c8826979fab0681a2ab4461af3d636d6f679410f3358e0f5e21ec55626727b7ab84127b4fa7422bebd56a92df83ce15c3023b14b54a59ca885e718deb606f881f578da22c146bc10200d3c4302916c4c1b12d1812aee3aeaecefe247c5c35ec0f5e5a60af8de970353153c7626994c5a25890a445d0f9b46447196a11e4d642d85b04b92b8e68b33baed9d1e4ba4b53930b9fd30b3548582b7c0231202082e708f66097f0dfb092d006fca082814234faff30843e0f0ac29c002fafbea47c414ecf91ad3d054f86174547e0bbb0050734c46836620f90b9600c62bc8c9019be22d748eea7c93ccf4365951763167a62c2f1150a860abc77ca29428dafec085031470b7211bf7238d1a2a4f4508484c1d78d181487a5');
INSERT INTO public.farm VALUES ('45552e27601a562f', 0, 0, 0);
INSERT INTO public.holdings VALUES ('logs', '1', 5, 1798519063248053);
INSERT INTO public.holdings VALUES ('artifacts', '9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004', 5, 1798519063248052);
INSERT INTO public.holdings VALUES ('artifacts', 'dfp2afknmd8q9yalcd789pyim0awy053', 230, 1798519063248051);
INSERT INTO public.holdings VALUES ('artifacts', '4g5qny61dsan2d3iyf6saj0sbdzf6s3x', 86, 1798519063248050);
INSERT INTO public.holdings VALUES ('artifacts', '3anks8m96xdm1g1kmvvvflkjwsplqfgn', 103, 1798519063248049);
INSERT INTO public.holdings VALUES ('artifacts', 'miq9l6g33n9m3hkwg98xqdjg48gcv7rx', 333, 1798519063248048);
INSERT INTO public.jobs VALUES (1, 1, 1, 'make', 'build', NULL, NULL, 'succeeded', 0, 1798519061378857, 1798519061622073, 1, 1, NULL, '{"outputs":[{"path":"out","digest":"9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004","bytes":5}]}', '[]', '{"name":"make","package":"make","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","echo made > out; echo said"],"outputs":["out"]}}}');
INSERT INTO public.jobs VALUES (2, 1, 1, 'fail', 'build', NULL, NULL, 'failed', 0, 1798519061622073, 1798519061663631, 1, 1, 1, '{"failures":1,"failed_on":[1],"message":"exited with status 2","released_by":1}', '[1]', '{"name":"fail","package":"fail","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","exit 2"]}}}');
INSERT INTO public.jobs VALUES (3, 1, 1, 'skip', 'build', NULL, NULL, 'skipped', 0, NULL, 1798519061663631, 0, NULL, NULL, '{"message":"it depends on fail (job 2), which failed"}', '[2]', '{"name":"skip","package":"skip","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO public.jobs VALUES (4, 2, 2, 'place', 'build', 'dfp2afknmd8q9yalcd789pyim0awy053-place.drv', 'x86_64-linux', 'succeeded', 0, 1798519061966882, 1798519062106318, 1, 1, NULL, '{"produced":{"outputs":{"/nix/store/4g5qny61dsan2d3iyf6saj0sbdzf6s3x-place":128}}}', '[]', '{"name":"place","package":"place","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/dfp2afknmd8q9yalcd789pyim0awy053-place.drv","outputs":{"out":"/nix/store/4g5qny61dsan2d3iyf6saj0sbdzf6s3x-place"},"max_silence":7200.0}}}');
INSERT INTO public.jobs VALUES (5, 2, 2, 'hello', 'build', 'miq9l6g33n9m3hkwg98xqdjg48gcv7rx-hello.drv', 'x86_64-linux', 'succeeded', 0, 1798519062106318, 1798519062266276, 1, 1, 4, '{"produced":{"outputs":{"/nix/store/3anks8m96xdm1g1kmvvvflkjwsplqfgn-hello":136}},"released_by":4}', '[4]', '{"name":"hello","package":"hello","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/miq9l6g33n9m3hkwg98xqdjg48gcv7rx-hello.drv","outputs":{"out":"/nix/store/3anks8m96xdm1g1kmvvvflkjwsplqfgn-hello"},"inputs":["/nix/store/4g5qny61dsan2d3iyf6saj0sbdzf6s3x-place"],"max_silence":7200.0}}}');
INSERT INTO public.jobs VALUES (7, 3, 2, 'blocked', 'build', NULL, NULL, 'blocked', 0, NULL, NULL, 0, NULL, NULL, '{}', '[6]', '{"name":"blocked","package":"blocked","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO public.jobs VALUES (8, 3, 2, 'queued', 'build', NULL, NULL, 'queued', 0, 1798519062603369, NULL, 0, NULL, NULL, '{}', '[]', '{"name":"queued","package":"queued","requirements":{"ability":"commands","features":["gpu"],"cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO public.jobs VALUES (6, 3, 2, 'running', 'build', NULL, NULL, 'running', 0, 1798519062603369, NULL, 1, 1, NULL, '{}', '[]', '{"name":"running","package":"running","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","sleep 100"]}}}');
INSERT INTO public.leader VALUES (1, NULL);
INSERT INTO public.lessons VALUES ('\x28b52ffd606b3b052500563ca7214069f4b8dae87ae18f9b91d093b8853f4d0172c7a7102c1b4956d07746519403019e00a1009c009111ff0c27c439538db91f916b829908f9cf42bec3e9de66b1553ee544a5329d05cb09b96de86e8ffc4fa3d40472144eb039674f7555be260d6d2a4747e4fad459645da6e5e848fc0bb904381f47eaee6e7544aecbdbba50134a65c2349f900b453a9c581b3af203350745623e933cef244c4283486868e528f2d358b94c5b9fd3bd2e72e32832f34ec3a945b6cef2d6cac45649398a5ca183a474a17214ede92e50e5d4cc3c705a912d03350a47910dc32184f6170a74e008412774e028f2f24883e7174f93c0094116555a4e17419e6912a6e184206eb1e750bdee369cb586d2572840cca400cc25ee29d882a7fca9058dc6daea66ea314552274061324d29c4d0290d029c8f842037f233021ca5db2ce458a8e1e4cc73eac895d2b9e0746fadaf2850e54429c420be4ef93072227ee114b9be5d38244fa7655e79dee128cba5db9c9a93a1d86baf535bcaa16b06770dbd3d6878642b13c41f89ad6f25e5746f37d34c0bd969eb01aacf30165bccb5a18fc8d532bf340b27a4531bd81179914f8213e37f1c84fcc73924b6be2231159679e51f8ee693a0b0d24930b3d6b9b4e65a75734e35d6543fb8d494099c2e9508dfddcc50cc1d3ac55ca1d837e0c8c0d85abed4620bf9ce33a072086164fb485b2995b6b19cee45badd03f7de7b97730e3b5de32d770e97730edb60af596baab12321d72d0697b3a5d85a2bdd86d6ca5144906b28b55a1bfaad3211ff3887e680a3e4c711b922e8f4a751fe49168a7c98c0975bce197c75c3664da9079d6beeb5734298c019ca3965502c1a2bb21e800a40398053ad3829e69472ae5dbd07db97521c45fe84acd0813cc35f73e5ae9ae106a5205bcc41a69a39c3417f6e3de74643a30380caa871214286102a1911490a92423a70020986886a930e12c8c22c8f9118441422882083083126904048249240843449d31c811690b3d4693ccf7461f6ea7baaa06745406b3a8c267bdbb99b1f6f5a17611afa08137e4fb5939b553070057465ff823623c70ce866198a87937a536b25c662e7a33540b270a87f45ee05408e77695b11ca3eda8fd46222d0691733425bf72774b659590a378e26cf36f67897407ab70bbfdf015f2f3998d51e0d048f4b42a2debde9de1a1a94e4c713bfd6997d731d0d22660121d0c95d6d636ef7e98a0dd9b411a6848dd61533015f91342cc0ab086a491f032eb8fefadad1463e77c9a35bd76e68803c2a2e018a7d7a5fd0ace802862306f49b4fed025b179478dff707038c2950de237b9509c633909904ce921cdf38630809cfda34985253c435092689ac45ad697d30845793455916868898205c4ccc5ac6ba016eddd666a7cb7613027669b306d511d2f7f8be822e22d71c2ec5af8f54537561a58fea27f898057613894f5c897bd69042e0be9ed09f4ed19783982ff65abd7c76d78bc3eba53b649be890f156540acf0890b064f3b9bd4e5a63c718edf9c25b700bd9e2c58d667989bd62c817bdc7c00026cb705bcdea15a008768cb09d84d1aa9701923fb5d0404052bf1136545278ebb95875ef5688008612e2f8ab377b003d9acabb2c9e2aea34fb0a3ec8d44d9a228f3fdc30b40a');
INSERT INTO public.paths VALUES ('dfp2afknmd8q9yalcd789pyim0awy053', '{"path":"/nix/store/dfp2afknmd8q9yalcd789pyim0awy053-place.drv","nar_hash":"a0fc815c4f4a072c3bb2e28ceea189740e6221e7d6507ccde81dc140bc68ba4d","nar_bytes":376,"ca":"text:sha256:0c7ngwk7pmddnzd7ml1z0z782zq3qxgmlmy4gy4779mhaf2hgqpb"}', '1173df38f4c6f4ef2360c63671c8769d94743e58f590bd2b73c256acaafce57d', 230, '{"path":"/nix/store/dfp2afknmd8q9yalcd789pyim0awy053-place.drv","outputs":{"out":"/nix/store/4g5qny61dsan2d3iyf6saj0sbdzf6s3x-place"},"system":"x86_64-linux","package":"place","allows_substitutes":true,"hash_modulo":"ebe2078553b0a673887fc4575a5fc7037f81ce073fd07adab7add57b267ff630"}', '\x28b52ffd607800e5060052ce2d22306b9d032046222db037d3e375bbfeafa1c08c5b7112d5bb6e8b63c288b2a4edb214b66dbb35a67dda292f79a64ddbf53b3978a62dee23bdaa395b94f9ac288223e198a2838e8de64145ce5eef205ff4914ce06b92ebad0a3e0959280b0a82f54599f6ebaf5fc7490dc45248057a781a59c0e0a4025d4ff11840279f8472c18603c622d9484d99580f26d7cf8a3a5bd83abcb80a0839e14e483916707452c5d868846d6fe39a0e303380ed04b20e2f72a243ac073d100d00535b0c9475fe2b3bf80dd883abec30fa8d44c8070c040602038381811106d006');
INSERT INTO public.paths VALUES ('miq9l6g33n9m3hkwg98xqdjg48gcv7rx', '{"path":"/nix/store/miq9l6g33n9m3hkwg98xqdjg48gcv7rx-hello.drv","nar_hash":"d64df4b4f1945591e8c42e9658678b08e874f74d766a844d0ad9b44f8c057175","nar_bytes":512,"references":["/nix/store/dfp2afknmd8q9yalcd789pyim0awy053-place.drv"],"ca":"text:sha256:0407nl2j5l1szbmzspdsjnbanlybkrlbc0jld1rwchar3hrl1dbi"}', 'decef2dd343f2391c7d24d72854e32b285c9d594ba4313225a473038f03b2aa4', 333, '{"path":"/nix/store/miq9l6g33n9m3hkwg98xqdjg48gcv7rx-hello.drv","outputs":{"out":"/nix/store/3anks8m96xdm1g1kmvvvflkjwsplqfgn-hello"},"inputs":{"/nix/store/dfp2afknmd8q9yalcd789pyim0awy053-place.drv":["out"]},"system":"x86_64-linux","package":"hello","allows_substitutes":true,"hash_modulo":"b828a3bfcbeb9bf6947cb0fddb87589bd168bfe8118efe5949a75f4dd0ceeea6"}', '\x28b52ffd6000011d0a00869444282047c83c00ecc69528c758223ffecde25a04029089c49167a4ba7a65281ae710ab1021d00d35d42937003b003a0091511edf2b2bdab48a43bfb0ebc8837c36f10f38902ffb97bd511b348e149b1e774177f75bdbd5048d74a1bb97e4b349453826dab47d1056c2280edb231eeadcac859320231ab785c391d55652445892441e083d77e80efd52fa546227c941adfc685454cab2ac56cbb454a9358beae4ca068746cc8db44d46226ccc726936eb504c0917c0594ec6c70e3d4afc814e65c54e86e2d035cc4e9a249a028da339841e083de8819e6189f051a401ddddddfdbad00f7a5effca5b76043ef81cfad7681d810fbfa41363f8855d8313e02c83ab174bee52fa04dca5a277003426379201c9c801120060607c2069ebfc5bf6e0b8618f871984e63ac0780087c102ec2a4d103c12211f301018080c0c06064618401b');
INSERT INTO public.paths VALUES ('4g5qny61dsan2d3iyf6saj0sbdzf6s3x', '{"path":"/nix/store/4g5qny61dsan2d3iyf6saj0sbdzf6s3x-place","nar_hash":"aa68c5d1cacffbfd27703c9b2dd87008393640946c7b31d0b706ad2a03e4ec3e","nar_bytes":128,"deriver":"/nix/store/dfp2afknmd8q9yalcd789pyim0awy053-place.drv"}', 'aee65b3ae4dc4645062fefec01f758ef03fc8cdbddc140cddb5283c9d394ee01', 86, NULL, '\x28b52ffd20806d0200a204101870653306225a166d06865f6cfeffffb52c5dbfd21f60760aff7fb2ba70149723db4e44fb72dfc31e566c242675e13fa1c01e8cac7e65e5e41a535c00f73602091400031821843016da');
INSERT INTO public.paths VALUES ('3anks8m96xdm1g1kmvvvflkjwsplqfgn', '{"path":"/nix/store/3anks8m96xdm1g1kmvvvflkjwsplqfgn-hello","nar_hash":"ad9d48bc15c2f5a3aa03c32a8790d7afdf8386b775c2b5978cc22254b07d3795","nar_bytes":136,"deriver":"/nix/store/miq9l6g33n9m3hkwg98xqdjg48gcv7rx-hello.drv"}', '13edc6f8f0461ea10acb91ea09a78e232389d7d7aad5bf56ee01da52007a6154', 103, NULL, '\x28b52ffd2088f502003205121a70c71a03013a24912e13a8b170f4c7550507b1efb41d2e3fb329ff3f33f234ad936ccf8bba4e742e012b8385b930aa8f3539422075e33f0587bd7899f81b9485c694266468f0240800c7601818080c040602038381811106d006');
INSERT INTO public.projects OVERRIDING SYSTEM VALUE VALUES (1, 'site');
INSERT INTO public.projects OVERRIDING SYSTEM VALUE VALUES (2, 'default');
INSERT INTO public.reservations VALUES (1, 0, '{"id":1,"project":1,"project_name":"site","worker":null,"resource":["licence",1],"until":"2099-01-01T00:00:00.000000Z","ended":false}');
INSERT INTO public.rollups VALUES ('project', 60, 1798519020000000, 1, 0, '', 2, 0.198207, 0.189989, 1, 0.086567, 0.0030384690000000002, 991401.295872, 1, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 900, 1798518600000000, 1, 0, '', 2, 0.198207, 0.189989, 1, 0.086567, 0.0030384690000000002, 991401.295872, 1, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 7200, 1798516800000000, 1, 0, '', 2, 0.198207, 0.189989, 1, 0.086567, 0.0030384690000000002, 991401.295872, 1, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 86400, 1798502400000000, 1, 0, '', 2, 0.198207, 0.189989, 1, 0.086567, 0.0030384690000000002, 991401.295872, 1, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('worker', 86400, 1798502400000000, 1, 1, '', 0, 0, 0, 1, 0.086567, 0.0030384690000000002, 991401.295872, 1, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('task', 86400, 1798502400000000, 1, 0, 'nightly', 0, 0, 0, 1, 0.086567, 0.0030384690000000002, 991401.295872, 1, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 60, 1798519020000000, 2, 0, '', 3, 0.068295, 0.068295, 0, 0.231099, 0.02818677, 1081180.672, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 900, 1798518600000000, 2, 0, '', 3, 0.068295, 0.068295, 0, 0.231099, 0.02818677, 1081180.672, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 7200, 1798516800000000, 2, 0, '', 3, 0.068295, 0.068295, 0, 0.231099, 0.02818677, 1081180.672, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 86400, 1798502400000000, 2, 0, '', 3, 0.068295, 0.068295, 0, 0.231099, 0.02818677, 1081180.672, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('worker', 86400, 1798502400000000, 2, 1, '', 0, 0, 0, 0, 0.231099, 0.02818677, 1081180.672, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.runs VALUES (1, 1, 'nightly', 'admin', 1798519061378857, '{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}', 0, 0, 'failed', 0, 0, 0, '{"sponsor":{"token":1}}', 1798519061663631, '{"blocked":0,"queued":0,"running":0,"succeeded":1,"failed":1,"skipped":1,"cancelled":0}');
INSERT INTO public.runs VALUES (2, 2, NULL, 'admin', 1798519061966882, '{"build_request":true,"attached":true,"fail_fast":true,"timeout":null,"max_silence":null}', 0, 0, 'succeeded', 0, 0, 0, '{"sponsor":{"token":1}}', 1798519062266276, '{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}');
INSERT INTO public.runs VALUES (3, 2, NULL, 'admin', 1798519062603369, '{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}', 0, 0, 'running', 0, 0, 0, '{"sponsor":{"token":1}}', NULL, '{"blocked":1,"queued":1,"running":1,"succeeded":0,"failed":0,"skipped":0,"cancelled":0}');
INSERT INTO public.settings VALUES ('effort.budget', '0.5');
INSERT INTO public.settings VALUES ('resources.licence', '2');
INSERT INTO public.targets OVERRIDING SYSTEM VALUE VALUES (1, 2, 'hello', '"/nix/store/miq9l6g33n9m3hkwg98xqdjg48gcv7rx-hello.drv"', '{"out":"/nix/store/3anks8m96xdm1g1kmvvvflkjwsplqfgn-hello"}', 5);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (1, '64f2ea8d701274c38f311b3901f0b36d8290aad8fa525d8865cca0f671639f62', 'admin', 'superuser', '[]', 1, 1798519061209778, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (2, 'f8bc7aca5191b75277f7727cd115baec51df9fe29890a004a7bead2d2114871b', 'worker', 'worker', '[]', 0, 1798519061219010, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (3, '39a25debaa26597be2ef4900451fa1889a5e706b9020928675d694cda3a6467a', 'dashboard', 'viewer', '[]', 0, 1798519062461017, 4952119062461017);
INSERT INTO public.users OVERRIDING SYSTEM VALUE VALUES (1, 'ann', 'member', '["site"]', 1798519062414914, 1798519062414914, '$argon2id$v=19$m=19456,t=2,p=1$M6jJn2bNKfpVbVM40MIguQ$vtL8knN/DZMRPYw8h1UB9eN+a58/6IqUxNPobdZ4Ec8');
INSERT INTO public.workers VALUES (1, 'old', '{"name":"old","ledger":"f8d5abd410baca1b3d2a7db9a265d062","version":"0.1.0","slots":2,"systems":["x86_64-linux","i686-linux","x86_64-v1-linux","x86_64-v2-linux","x86_64-v3-linux"],"features":["benchmark","big-parallel","kvm","nixos-test"],"mandatory_features":[],"runs_commands":true,"nix":"2.8.0","can_fetch":true,"cpu_score":1000.0}', 2147483648, 1798519061568846, '{"admission":"active","note":null,"projects":{},"resources":{},"doubts":[]}');
SELECT pg_catalog.setval('public.audit_id_seq', 11, true);
SELECT pg_catalog.setval('public.credentials_id_seq', 1, true);
SELECT pg_catalog.setval('public.notices_id_seq', 1, false);
SELECT pg_catalog.setval('public.projects_id_seq', 2, true);
SELECT pg_catalog.setval('public.targets_id_seq', 1, true);
SELECT pg_catalog.setval('public.tokens_id_seq', 3, true);
SELECT pg_catalog.setval('public.users_id_seq', 1, true);
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.credentials
    ADD CONSTRAINT credentials_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.credentials
    ADD CONSTRAINT credentials_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.decisions
    ADD CONSTRAINT decisions_pkey PRIMARY KEY (first_attempt);
ALTER TABLE ONLY public.holdings
    ADD CONSTRAINT holdings_pkey PRIMARY KEY (shelf, name);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.passes
    ADD CONSTRAINT passes_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.paths
    ADD CONSTRAINT paths_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_name_key UNIQUE (name);
ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.reservations
    ADD CONSTRAINT reservations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.rollups
    ADD CONSTRAINT rollups_pkey PRIMARY KEY (per, step_secs, start, project, worker, task);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.settings
    ADD CONSTRAINT settings_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.shared_jobs
    ADD CONSTRAINT shared_jobs_pkey PRIMARY KEY (run, job);
ALTER TABLE ONLY public.targets
    ADD CONSTRAINT targets_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.targets
    ADD CONSTRAINT targets_run_attribute_key UNIQUE (run, attribute);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_name_key UNIQUE (name);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX attempts_by_job ON public.attempts USING btree (job, number);
CREATE INDEX attempts_by_worker ON public.attempts USING btree (worker, ((id + 0)));
CREATE INDEX audit_by_action ON public.audit USING btree (action, id);
CREATE INDEX audit_by_actor ON public.audit USING btree (actor, id);
CREATE INDEX audit_by_subject ON public.audit USING btree (subject, id);
CREATE UNIQUE INDEX credentials_in_force ON public.credentials USING btree (worker) WHERE (removed = 0);
CREATE INDEX decisions_by_time ON public.decisions USING btree (made_at);
CREATE INDEX holdings_by_use ON public.holdings USING btree (shelf, used_at, bytes);
CREATE INDEX jobs_by_derivation ON public.jobs USING btree (derivation, id) WHERE (derivation IS NOT NULL);
CREATE INDEX jobs_by_run ON public.jobs USING btree (run, id);
CREATE INDEX jobs_by_state ON public.jobs USING btree (state, project, ((id + 0)));
CREATE INDEX notices_by_time ON public.notices USING btree (channel, due_at);
CREATE INDEX passes_by_expiry ON public.passes USING btree (expires_at);
CREATE INDEX passes_by_holder ON public.passes USING btree (holder);
CREATE INDEX runs_by_state ON public.runs USING btree (state, project, ((id + 0)));
CREATE INDEX runs_hidden ON public.runs USING btree (id) WHERE (hidden = 1);
CREATE INDEX runs_triggered ON public.runs USING btree (project, task, id) WHERE (triggered = 1);
CREATE INDEX shared_jobs_by_job ON public.shared_jobs USING btree (job);
CREATE INDEX shared_jobs_by_project ON public.shared_jobs USING btree (project, job);
CREATE INDEX targets_by_run ON public.targets USING btree (run, id);
