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
    file bytea,
    origin text,
    wanted bigint DEFAULT 0 NOT NULL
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
    job bigint,
    left_out text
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
INSERT INTO public._sqlx_migrations VALUES (1, '0001_initial', '2027-01-01 11:03:07.941166+00', true, '\x5b6c220561c690ab51bf82a6b7fd9c2e3f53e917d8f01599d53175317d1e3d14c7f39dd24e76a4031a8add208df2926e', 273583215);
INSERT INTO public._sqlx_migrations VALUES (2, '0002_targets_left_out', '2027-01-01 11:03:08.218597+00', true, '\x90d4ee9ebd90030b3a243565813586fd090c7041bb5eff4b36b16482c35a7fd7bf9bc6f58addb006af9b9289d33d8aa4', 3978661);
INSERT INTO public._sqlx_migrations VALUES (3, '0003_upstream_paths', '2027-01-01 11:03:08.223149+00', true, '\xfe3feac59ddd6b552e0c8ad3ab5a83885eb64d8d6b3425a524488301324bbe2515e4d46678c0887e581468f79b801ef7', 15225347);
INSERT INTO public.attempts VALUES (1, 1, 1, 1, 1798801388834199, 0, 1798801388922919, 'succeeded', '{"project":1,"kind":"build","history":"1/make","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.335791,"missing_bytes":0,"missing_paths":0,"cpu_score":677.0}', '{"at":"2027-01-01T11:03:08.922919Z","outcome":"succeeded","exit_code":0,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000216843,"secs":0.0236063},"build_secs":0.009028479,"cpu_secs":0.0016562,"peak_bytes":12353536,"disk":{"bytes":5,"paths":1,"offset_secs":0.034519038,"secs":0.000822606},"upload":{"bytes":5,"paths":1,"offset_secs":0.035341904,"secs":0.013661906}},"output_bytes":5,"outputs":1,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (2, 2, 1, 1, 1798801388946003, 0, 1798801388969242, 'failed', '{"project":1,"kind":"build","history":"1/fail","cores":1,"predicted_bytes":12353536,"predicted_secs":0.009028479,"is_guess":true,"waited_secs":0.023084,"missing_bytes":0,"missing_paths":0,"cpu_score":677.0}', '{"at":"2027-01-01T11:03:08.969242Z","outcome":"failed","message":"exited with status 2","exit_code":2,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000558573,"secs":0.002294901},"build_secs":0.00448086,"cpu_secs":0.001413718,"peak_bytes":12361728},"output_bytes":0,"outputs":0,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (3, 4, 1, 1, 1798801389270639, 0, 1798801389440021, 'succeeded', '{"project":2,"kind":"build","history":"nix/place\tx86_64-linux","cores":1,"predicted_bytes":12357632,"predicted_secs":0.009028479,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":677.0}', '{"at":"2027-01-01T11:03:09.440021Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000538903,"secs":0.070456611},"build_secs":0.057292552,"cpu_secs":0.012670991,"peak_bytes":4612096,"upload":{"bytes":128,"paths":1,"offset_secs":0.128673781,"secs":0.008563616}},"output_bytes":128,"outputs":1,"neighbours":2.220446049250313e-16}');
INSERT INTO public.attempts VALUES (4, 5, 1, 1, 1798801389488111, 0, 1798801389647368, 'succeeded', '{"project":2,"kind":"build","history":"nix/hello\tx86_64-linux","cores":1,"predicted_bytes":9775787,"predicted_secs":0.0331605155,"is_guess":true,"waited_secs":0.04809,"missing_bytes":0,"missing_paths":0,"cpu_score":677.0}', '{"at":"2027-01-01T11:03:09.647368Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000742366,"secs":0.037892658},"build_secs":0.065509025,"cpu_secs":0.014661397,"peak_bytes":4636672,"upload":{"bytes":136,"paths":1,"offset_secs":0.104646147,"secs":0.025011115}},"output_bytes":136,"outputs":1,"neighbours":2.220446049250313e-16}');
INSERT INTO public.attempts VALUES (5, 6, 1, 1, 1798801390023152, 516096, NULL, NULL, '{"project":2,"kind":"build","history":"2/running","cores":1,"predicted_bytes":8491008,"predicted_secs":0.057292552,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":677.0}', NULL);
INSERT INTO public.attempts VALUES (6, 9, 1, 1, 1798801390066520, 0, 1798801390710295, 'succeeded', '{"project":1,"kind":"evaluation","history":"1/ci","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.0,"missing_bytes":null,"missing_paths":null,"cpu_score":677.0}', '{"at":"2027-01-01T11:03:10.710295Z","outcome":"succeeded","measured":{"fetch_secs":0.228090598,"build_secs":0.237645953,"cpu_secs":0.23386822699999998,"peak_bytes":36556800,"upload":{"bytes":2832,"paths":2,"offset_secs":0.2773928,"secs":0.011917726}},"output_bytes":0,"outputs":0,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (7, 10, 1, 1, 1798801390731038, 0, 1798801390896619, 'succeeded', '{"project":1,"kind":"build","history":"nix/page\tx86_64-linux","cores":1,"predicted_bytes":8491008,"predicted_secs":0.23958505407999997,"is_guess":true,"waited_secs":0.04686,"missing_bytes":120,"missing_paths":1,"cpu_score":677.0}', '{"at":"2027-01-01T11:03:10.896619Z","outcome":"succeeded","measured":{"prefetch":{"bytes":120,"paths":1,"offset_secs":0.000253793,"secs":0.076452028},"build_secs":0.041587875,"cpu_secs":0.013326280999999995,"peak_bytes":4648960,"upload":{"bytes":120,"paths":1,"offset_secs":0.118587605,"secs":0.024774232}},"output_bytes":120,"outputs":1,"neighbours":0.9999999999999996}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (1, 1798801388358393, 'tally', NULL, 'create_token', 'token 1', 'admin: superuser');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (2, 1798801388375216, 'tally', NULL, 'create_token', 'token 2', 'worker: worker');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (3, 1798801388498595, 'admin', '{"token":1}', 'submit', 'run 1', 'in site');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (4, 1798801388819845, 'worker', '{"token":2}', 'enrol_worker', 'worker old', 'ledger 0cd8f59b465fe7fe09bcc68508a25285');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (5, 1798801389270870, 'admin', '{"token":1}', 'submit', 'run 2', 'in default');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (6, 1798801389845006, 'admin', '{"token":1}', 'create_user', 'user ann', 'member of site');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (7, 1798801389884973, 'admin', '{"token":1}', 'create_token', 'token 3', 'dashboard: viewer');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (8, 1798801389914292, 'admin', '{"token":1}', 'set_config', 'setting effort.budget', 'set, from 0.2 to 0.5');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (9, 1798801389948448, 'admin', '{"token":1}', 'set_resource', 'resource licence', 'set, from nothing to 2');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (10, 1798801389987567, 'admin', '{"token":1}', 'reserve', 'reservation 1', '1 of licence for site until 2099-01-01T00:00:00.000000Z');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (11, 1798801390023405, 'admin', '{"token":1}', 'submit', 'run 3', 'in default');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (12, 1798801390066806, 'admin', '{"token":1}', 'start_task', 'run 4', 'site/ci');
INSERT INTO public.credentials OVERRIDING SYSTEM VALUE VALUES (1, 'c4029df51fb1fe412625cc56c1c3bc3d1f8569601504ff5775ee59890cd92c09', 'old', '0cd8f59b465fe7fe09bcc68508a25285', 0);
INSERT INTO public.decisions VALUES (1, 1, 1798801388834199, '\x28b52ffd6043025d0e00569e5924306b9d03c048b562fb1c3ebcfbcb6fea6d47773d33cd90e15b23bf7ddd030a1ac26009014d004f004c00136c0eb8e5ce3b35e23386a2245a6328ee92b6ecb3efd48722f6cd4af2cebb3f3c2849eaec8f24ef3ed731e5e3ec094d83281426c134a7348720074843200db1242db97beb19e2ded4b4dd7a2bec5a386f3f341c872e75e63c12ac1a577067c7d3862429747659eedc53297ecbb7dcf7ec8a12b6ceaad560820373218e3a0f10a2d72bb00e731b2ac24ef9780b5812345484b3b65255b0133c78b6354e45bdb3ad66bb47af1772a2be5b1703a1aab34471e796123b8f4a293ee4e3acf440b6dcf7456d8ed0726f1931a591cf9a13f7796074b6a0e04e550ecf8db19a67cb9242ee4dade3acb9673e00d7b57035b492a3502c9aa435c5b230ccc224168c24428d5ed44a35860899e1748634cb425112cd6d437d9cddfd89d0f1c05b0aeedc900d67d7ee849266a1509a865930cec394d34e1df7cda55a625918ee01272020824889f9c6d530b9a18bfc18596533d5c4ea91635c0756be94c8934141814d6042d7c8944d3d66a4b7d9bb0d35d708d6f01b93dd9dfb1e2a68bc5859103941869b09cd7145ce6085b917c8217ec1e1548b12e9061112633a19e4db185406a5');
INSERT INTO public.decisions VALUES (2, 2, 1798801388946003, '\x28b52ffd60ee027d100006226323304d9d0330106672f3db7f74b646b6c4ccba7ddec77480468e96d9fde3b08183a1063856005a005700ee2c55063c3d04887ba7d753e096fb64b9d1bc2a9676204cd1dca5edd8d7b3dcc606f023ab3859de3de27952a4ae87a47877c90c191bd72b34c61489e660986bcc210802c2021016b0242cb97bef35716f6ae2eebd15f27a317c724734388c65eaea2cb84fc6b30d92b48beb0549af6a68b9d4b559124cc21a361f9eb7dcf97ac1f87a65d57b303d02c98b09572224444ff3004348eeb7092ce333d9e0ca0e3663c15561da81f4db842bd23447d3282d94037c73be096916a5b583b97edb70e0f274552054754d9afbec284d07da28c146841c96a07745dca7e5ce0fdc9ef059ee1da3492d9c57e64086a0175d1916dca9ca999221ace495a7b40bf7a698715534a5292d411c1400d7c5702d5872968435a5b526c12889921ccb82c0b7d173bd2618d6120671bf6d5cef0ec1c780dead05f7d9101fae17b35c248d92684dc3288c1321e3d4901fc9143b9645e1ee54d473e54ab67bf4342f1cb8cfadcb81fba0a83732202082e7c8f101a607834ac4876ee8e4d508896a03211137b99c7f9b626a9712f064581056047c75f525c594c6d4b1b743b54f8612451be067b0050734c46836620f90b9601c62da7c94337c25d768eeadcbbc5042753d2f56167a75c2f1150a860abcb7da53041b6fc11190e20e2dc8217ee790728ba4722d6064d94d4901');
INSERT INTO public.decisions VALUES (3, 3, 1798801389270639, '\x28b52ffd60ee0265100006a16024306d9c0330007bd9562fdb48de877423351929cf7d880515864574291d21cac0c150031c53005700550094014b0fe1e15ee9f51478443f592e34bf12e712ce29167db41dfbeb2c17b201ec482a4e96d747382f8ad3d79f285e2ff92123e4eb0a4e5930a6251c5385699220242c2061014c63edfade2f45df93c4ddfb484a4bf4915f15c3277744a3792c4f5fcd827e3e9c6d44d13abeaa277a54a3e54e5f8e59188d39361d9e8fe8f9ab82f1f54aaaf7407a04921d13ae4448809ce6018690dc6f13584667b20163c98c055f2cc1fa6d82a2e72853037c733e49c1288b639204d37e0b69e0b2f4b54826eaab29fad9319acdb3318290f8341c3def2bd1cf889e1db83de18be83b42735a38bf5803f9791ef4c5b0a09fa8664a8690925f3ca375e87be2c75753168c220055c55039386a9a62696d698cc5e298056b0cbe859caf9e4c3db06cd6f50f7c8faf45ffbc4716f4b3111dbe2a66e9684eb128ce31148c264246a9213b922796609885bea126e78b29d97ac8697634709d47aa06ee7ba0de36202042229ddc1d460404bb8487b5f585360c09d436f800814d257c3770001a8688cfc382b02200acab2f165338e68edc1eb57d339430b2016e065c7150f38d6623eea0b20bc812e3cc48f9e1abb846717f9dcc132554d778b1b2d0ab130e5ca13854f0bd567d0a42e3ae1d012bf2d4822c7ae00d6d02150dd30758f4641b29cc979b245461a4');
INSERT INTO public.decisions VALUES (4, 4, 1798801389488111, '\x28b52ffd600603ed1000b6626524206d9d03710833d9f86971e59a4566a97f83e22351435604da4d9bf5d30813484030230259005c005900cfa2b833651970e32148dcdb783d05fe709f2c779ad7647190843109776a3bf6f52cd7b1011c492b4e96778f881e15abeb252ade5d324346c7f50aad35c749200f730a73ad213416d0584093b0e4eebdd7847b570deede3f024e92d78be1933b42013196ab2bb4e03e19d12a286a17d74ba29ea568b9d57559dac298a62833e2f9873b5f2f185fafb47a0f1a8f40f262c295080953d43cc01092fb6d02cb184d36b8328431d6662cb82e8e8324fd36e1da300ff204fba4a9b76a806fced75812e6690d61aedf3a20b8dcb832adb2ae89e23e3b5213923652d011258829e95d9bfb7cb87304b7277c0ff78ed3ac16ce2b83204bd29bae0c0bee95054dc9105af2ca93da857b57ccb8364eb334cd1300d7c5702d98829824692d6909a579148535f8768aae3dd97a6009e9c39c0493b8df3aae7797e0635c1777e9fdb1e03e15d1e17a31cb45f22c09e5799cc58122646c34e44872c590a661dc21ab8aae6cc9769fa2e6050437fae382603520208208cdf546042e718919d96a045c97bda860a8018198080f8e624239f9370c019f8705614c4058575f544cc5983bf276a9f6c944a26806ba196c71c04c349a8db883ca2e109b982e1f6486afe61acdbdf633af945059e5c5ccc2cf2724b98271a841f9664b2a941b61e70c2ef4e90259f4e00d7d02961a660fe470588f6ed9cd4901');
INSERT INTO public.decisions VALUES (5, 5, 1798801390023152, '\x28b52ffd60d5021d100016e16023204d550730ca4c30e8e295442f7d4bd257093b823430cedff21bb534869a4002821911550058005500d064c0514470b8378a5d054ebd57a6fbd4af0361120c931cefd0f6ecaf335d880de0864eb332fd7b4413a1297ddd81e6df2937e884f8ba824bdae15882b577b0d71a4263018d05288eb9bff77e25ef2d45dcbda702dcf85a186b0cb23c877e550cafdc110bd85896bee0c27b6d34bb80a0657c550e14a745d395be5c9238c629496db89e7ae7af4aced84ba7de832812506654b91421e1699a07f88172c74d603a9bca0675167cb104ebb8091c15941b9da7576a90b1d61825ae214a632dc15ec785807239fa523469fa72c77bed0955e8ec8424c47420434efc6aef957ae7466e5719a9f79e4f9556d62f06253b4e7cbe1816dea50956ca524ef48b2bb48cf796020055c55039a6b17630c535b73885c1105c1408a32898634b439a4b9a8cfb345f5f7f77646c7c29de9d786ae1bd2ea6c357c54c198e499083619664811174462db9a12cb184a228dee124355f3cd17e7f9a660694db9c0a31202082e9c8f1016e3442817729699b0004aa0d248446ff1e86d0e771c15711e0d5d5968aa91b53476e7fdabe194818658037032e38a86946b3117790cc05e488f9678ffcf0555ca3b89f26f33c0b95755e6c59e88d0947ae501c2af8dea94f116e7c0547808a395a908bf895c38916e5d263222407df366250dc9202');
INSERT INTO public.decisions VALUES (6, 6, 1798801390066520, '\x28b52ffd6048036d110086e16124306b9d03c04835b9f9edafde7bc96f6a559f2ee3a3e2405bf5757f31dd030a1ac26009015400560059009bc05265c0d34380b8777a3d056eb54f961bcd334da8324abbb41dfbec2cf7b10876b28a93e5db1fdc93227576488a6f97ec90f17176054d1686d184224dd1862008882210453489266fef3d63da9b9ab87b6f05d533254358c9339ed236da9b62c799b64fee07c603c9b36b21ad039f3d916b6e7ca17d3adc3224691b6797d53e5b2e351dcf5bed7c76c1f87a65d57b303d02c98d0957222444ae79801d24f7db0496d14d3698b1a05f4e80c2b14c25cb923849b340d2ab180fdc0745bd942618e09bf34d882a8e8228faede381cbd359b368421b037c0c42556789d23e3b4af381364af011a133a47d5aedece0f684cf6aef184d6ae13cd3073204bde86cb1d04e0500d7b5b81a2c3d014ae3288a22ea68a30c7c1bb9b3c9ec553b049fe3cc69871e23369c5d8b4b65a4589eb57b104bead642fb64960d6709501c47b13c0f324e3c2d0dd949a634d1344cfb5351ee8c2bd9ed0f5c77eb52a822014120200242983377074704e66d840397aa1337bf12a836280c02022018510e6a3ad60ded73e2c319ab22031ab49f462d100803424a83024a5f46b042b6aedd6860f2053f08b07bc70d831aa0be332534336a6951a250dacda510c237f34e6cc446781de72f865ebebc94da5e4c8cb179c06a9c1249d56ad7c343a840e330c486be5364bd8e70e62964022cace10259c42f398c6e514e7a24c2e1ccf682e42604b42d29');
INSERT INTO public.decisions VALUES (7, 7, 1798801390731038, '\x28b52ffd6008040d1500666a7923206dab03319cef3e7c2b340ba6f2b79f9f042f813330d46d34dcc8b4b5d4000143b0086e0072006e00d5596c1b3c7182ad53f0b4d44bac3b65c253e212103616df0d64d08e89c0f4958e79adc01ff1b6ab64d8a7e55a6271c2e21b799dfbf4ae124206f45221c7767d7cc4321be7793ad3388fafdda80ec4d3151e63c55c8255641c9542501ca038c02d5e8fbff2c9c5dfc7d1f7ca3f02cc0a222f32f52962b8ed1ba1501ab21f8571e5936e1f85c2c8ae4a37c8ea5cfb8578db58a4a269e4e2294ae0425e838d6926a4787a8a7103fac533d2692884c3dc2a9f27072184d031d2b8bd06d94a70bc5ddafe11df4f1175e69515baf2c031096a2f2c95152181b1dc1ee887da77ca840ece25f10af42c4f0dd51bbffc11b1061b9238d6c887868d21bfb5121c97db8bd5da824ba172320d745a3b1dcdade7923b258442653b9e5c039d897aa0a7c5e2ed751aabe2ed23be172aafa5f3117f1d867d24b54facd06698c9786258887f20c5d6a614aa4f6d1bb988bf4f379e5e0051c410bd04812ee1c54f216a35a516dd2808739031560cd971e21a9d92b13ca9a59e929720ccf49d12e2e9f10c9d8d2756f1cc54380e4f114394404e54abced3f52e93e9fafcb1106f13c6d66bdd75011bc2207ced2911d571b4a33dc1c54d214f3133e2208397f652fbe1444ba8210d320a214588688802d5cc1a2082c790ed01112054289d3aa224cb9e013e006120a8af4e9fcf8504c0d853d0d97b17738253f8279d22d3284f105d10ee688347444c3f56e245bcd09f58baa8c700359040aad5bfd4041b114a9da44115c3adbedabc36034927f01b2a773876301677641b8a0cce837d06b47e415a74c886f34ac88897c3e0d3fb94647d95652b830b2739534b8a48193df25f688d69e03966336ef72cd004a6ce9ae4ff6e232a4196caa826af68e4aa');
INSERT INTO public.farm VALUES ('de8f7df29c227806', 0, 0, 0);
INSERT INTO public.jobs VALUES (1, 1, 1, 'make', 'build', NULL, NULL, 'succeeded', 0, 1798801388498408, 1798801388922919, 1, 1, NULL, '{"outputs":[{"path":"out","digest":"9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004","bytes":5}]}', '[]', '{"name":"make","package":"make","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","echo made > out; echo said"],"outputs":["out"]}}}');
INSERT INTO public.jobs VALUES (2, 1, 1, 'fail', 'build', NULL, NULL, 'failed', 0, 1798801388922919, 1798801388969242, 1, 1, 1, '{"failures":1,"failed_on":[1],"message":"exited with status 2","released_by":1}', '[1]', '{"name":"fail","package":"fail","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","exit 2"]}}}');
INSERT INTO public.jobs VALUES (3, 1, 1, 'skip', 'build', NULL, NULL, 'skipped', 0, NULL, 1798801388969242, 0, NULL, NULL, '{"message":"it depends on fail (job 2), which failed"}', '[2]', '{"name":"skip","package":"skip","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO public.jobs VALUES (6, 3, 2, 'running', 'build', NULL, NULL, 'running', 0, 1798801390023152, NULL, 1, 1, NULL, '{}', '[]', '{"name":"running","package":"running","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","sleep 100"]}}}');
INSERT INTO public.jobs VALUES (4, 2, 2, 'place', 'build', 'dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv', 'x86_64-linux', 'succeeded', 0, 1798801389270639, 1798801389440021, 1, 1, NULL, '{"produced":{"outputs":{"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place":128}},"indirect":true}', '[]', '{"name":"place","package":"place","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","outputs":{"out":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"},"max_silence":7200.0}}}');
INSERT INTO public.jobs VALUES (5, 2, 2, 'hello', 'build', '26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv', 'x86_64-linux', 'succeeded', 0, 1798801389440021, 1798801389647368, 1, 1, 4, '{"produced":{"outputs":{"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello":136}},"released_by":4}', '[4]', '{"name":"hello","package":"hello","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv","outputs":{"out":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello"},"inputs":["/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"],"max_silence":7200.0}}}');
INSERT INTO public.jobs VALUES (7, 3, 2, 'blocked', 'build', NULL, NULL, 'blocked', 0, NULL, NULL, 0, NULL, NULL, '{}', '[6]', '{"name":"blocked","package":"blocked","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO public.jobs VALUES (8, 3, 2, 'queued', 'build', NULL, NULL, 'queued', 0, 1798801390023152, NULL, 0, NULL, NULL, '{}', '[]', '{"name":"queued","package":"queued","requirements":{"ability":"commands","features":["gpu"],"cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO public.jobs VALUES (9, 4, 1, 'evaluate', 'evaluation', NULL, NULL, 'succeeded', 0, 1798801390066520, 1798801390710295, 1, 1, NULL, '{"produced":{"source":{"locked":"path:/nix/store/7arc035zzg7p91n0rfbwaq5rnw62d71m-source?narHash=sha256-kGsSqY3qokzksE4zD5JeGMOglTZTh1tJz1BiwY63xBg%3D","paths":["/nix/store/7arc035zzg7p91n0rfbwaq5rnw62d71m-source","/nix/store/kdymspylw8fgxa5m6y5hx66fd6x71bx1-source"]}}}', '[]', '{"name":"evaluate","package":"ci","requirements":{"ability":"fetches","cores":1},"memory_bytes":0,"timeout":3600.0,"retries":0,"work":{"evaluation":{"fetch":{"flake":"path:/srv/flakes/site","allowed_paths":["/srv/flakes"]},"patterns":["checks.*"],"attribute_timeout":600.0,"evaluator_bytes":4294967296}}}');
INSERT INTO public.jobs VALUES (10, 4, 1, 'page', 'build', 'cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv', 'x86_64-linux', 'succeeded', 0, 1798801390684178, 1798801390896619, 1, 1, NULL, '{"produced":{"outputs":{"/nix/store/fhv74r91xx0s2hy828ndllv5v1hnp6k0-page":120}}}', '[]', '{"name":"page","package":"page","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv","outputs":{"out":"/nix/store/fhv74r91xx0s2hy828ndllv5v1hnp6k0-page"},"inputs":["/nix/store/87lww3zbi26hv8176pp1z284dhzrnbpp-tool"],"max_silence":7200.0}}}');
INSERT INTO public.leader VALUES (1, NULL);
INSERT INTO public.paths VALUES ('dpny69k6r69hyg02v9qy9nqp1v334il6', '{"path":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","nar_hash":"6305c317be5c666467147aa3e3692b6ed0e4230fa891b65af08c6457bb60fe98","nar_bytes":376,"ca":"text:sha256:1mwj68yfd3xmvjkyzi00yppn3l7alv71q8cjxagikg6sdwb2vxlg"}', '25c06dd1fcfd7c5f2a6b92914e731ca5a19b68f00dcf9186f7a11c8787a5ae04', 231, '{"path":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","outputs":{"out":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"},"system":"x86_64-linux","package":"place","allows_substitutes":true,"hash_modulo":"8ff62d166fdabc199fea92211ccea6ead061eff500c4efa7dcb58fe63c3292d7"}', '\x28b52ffd607800ed0600720e2e22306b9d0300839203fb267a74d1b55e57438119dc8e0d37edf805869830907a455353b66d9b9929d8a395d39cbe9429bb7ea306bf94c565408f5a7c39aab8a42402240189626340f69188f4b8bdde6d7247ff4c0a7c0be5fa8a820f4a12cc028350dd5105fbf5d7af6bd023890c9aa7b5a5692cd33197c6319f63e69260380e1e0515e235ca46494e4af5a072bda4a42f676dc38bab7098245c0925e7836383a8c6460bd8f63ea6748097016c23926d788f8b2da91ef4400d00129b8d9475fe2c3b180ed805acec30fa8d44c8070c040602038381811106d006', NULL, 0);
INSERT INTO public.paths VALUES ('26nkmsc1dfvsjsqnckyyby36287m97mq', '{"path":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv","nar_hash":"cbdd9c09ac9b3983031b15b1824b55ab3050b238f4ed98ee9d4f57c71648bad7","nar_bytes":592,"references":["/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv"],"ca":"text:sha256:1cgqkw9ld3g1kjnb8dsqhfb7lspslqm7nqafl3c0xflh5jrkz3zb"}', '62098924f671f33a0343588c5b3d2b61d897704a96a4ee236fd79f7eca8df7a0', 359, '{"path":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv","outputs":{"out":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello"},"inputs":{"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv":["out"]},"system":"x86_64-linux","package":"hello","allows_substitutes":true,"hash_modulo":"2764b2a07d99cfc977d479b35f714c5f27cad4a0407dacf0d158935c490138e8"}', '\x28b52ffd605001ed0a007695482e70277103fcffffffffff3f7a52b2f2bb4b36bedcff43ec5270fe5886ea9504ac3d49df34291325faff40b2854e013b003d003c008b44493044fed68a422e4911775e59d50dc7782cef23584055f42b5aa31ed0174e2bf1b7057477bfcd550768a3017477723c9631baf0b8246d0201f84a053e82d31ecd948665c1895dd097170f2b85448eafb94dc26b32b592e138a8b93b77e775ce8f47222f5bb05222e2a413464838382c91394060c50610322fc16445669e22cba8c98c41522cb67025f2b1049512fceb0fab317a771efde18ef34821541e10777e5954cec3d02868102e7790e3a00639ce03dddddddd1ad47cfa8aca941baeb9e6ce7f82d40dd7ee4b535a07a74f6555037680f963c0a67a11accef909a801c6eec124f8973efe4cca8b0115002ba4183fdbf90feec1478bbdd3cc60eca5285a2accbd40e26084110930dedd61b000bb4a13048f44c8070c040602038381811106d006', NULL, 0);
INSERT INTO public.paths VALUES ('9i1x0p3jd45y6ciyj95yjy5g95aah92m', '{"path":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place","nar_hash":"aa68c5d1cacffbfd27703c9b2dd87008393640946c7b31d0b706ad2a03e4ec3e","nar_bytes":128,"deriver":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv"}', 'aee65b3ae4dc4645062fefec01f758ef03fc8cdbddc140cddb5283c9d394ee01', 86, NULL, '\x28b52ffd20806d0200a204101870653306225a166d06865f6cfeffffb52c5dbfd21f60760aff7fb2ba70149723db4e44fb72dfc31e566c242675e13fa1c01e8cac7e65e5e41a535c00f73602091400031821843016da', NULL, 0);
INSERT INTO public.paths VALUES ('av121qp2vf75h3b7k8vmnlhfiip0pxi1', '{"path":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello","nar_hash":"ad9d48bc15c2f5a3aa03c32a8790d7afdf8386b775c2b5978cc22254b07d3795","nar_bytes":136,"deriver":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv"}', '13edc6f8f0461ea10acb91ea09a78e232389d7d7aad5bf56ee01da52007a6154', 103, NULL, '\x28b52ffd2088f502003205121a70c71a03013a24912e13a8b170f4c7550507b1efb41d2e3fb329ff3f33f234ad936ccf8bba4e742e012b8385b930aa8f3539422075e33f0587bd7899f81b9485c694266468f0240800c7601818080c040602038381811106d006', NULL, 0);
INSERT INTO public.paths VALUES ('7arc035zzg7p91n0rfbwaq5rnw62d71m', '{"path":"/nix/store/7arc035zzg7p91n0rfbwaq5rnw62d71m-source","nar_hash":"906b12a98deaa24ce4b04e330f925e18c3a0953653875b49cf5062c18eb7c418","nar_bytes":2200,"ca":"fixed:r:sha256:0664ny7c2qjhrx4mp1sk6sas1hqqbs90ycsfn3j4r8painli4swh"}', '72b8699112fac663180055f1eee9da8f03c38126bc59484653a15acc0c8922fb', 963, NULL, '\x28b52ffd609807cd1d0006739b3b506b9a0e30333333333333333389a80931b6f84d96cfcafeb3bafd49126b9fdc374cd334645ea306eec0a9fc91593738d322fa36cc1227198589768d009b007d00dc92738f73927398e47a971d26b9a9d44ad7a18978709aec12a87719721c47eed4005997c71b11748d30837aca13285c78c0b15c4153c28ef0a23c8e8112a2dec6087af35e38e0e392c6a7cfbe2e7dedb1b6b3a5b6dc4a80c62f5e1bca00a89510182821b5bc58713cd9525b44cbf0764519524d406bade925d30da23dda436b2d42a11dd0aaf0a3c040d906047fef67f5af16864b4070800810f1e0644e2b7ced8c228952de9e4e72912ff73c5916e32525a791f2227c1d4f5eeec930c9cdbe2e12ba2773138442614b46c6a4aec901b528b0804c2210a28ccd30d9a8c284028378b1054c8337e9a0221ca04880a0e259d349ce9a6fc24fbac75d402c2091480412815c54402a9ce4b41f83e702c32202c1c0507011911ca5b082d44ae8f9a2c324b79584eed12b9f519b97f27ea9564f041ee325cffb0a5afd2af4b5ff1bec51f4ad2484a66f251dfcbfa4d4ca4b1affdf4c7fd31a1b496aa0cbdbf8fb7cd635c2aa82970b27ec50fe6cf8d60ddeea947c7f247c1bcf52d9782a5ebbe1acd4db78b9613f0b60e0844b34120d94a19e727cbf5a7d09af3c55b9cfb15cfd994a815c994a3dadb5d65a731eb246e2fc8d03394e7689cef8aa4fd4cac7336a79fcf1a9577c19b8fbf52e6313d0f4dee5bfc11a091b09a58d4467d44bb5fad0b94fd74ba635fe289a5e459d4e764915f501390e03251465aadcd8849bee6419b5601310a552462d97341e9fdcbde0f238a61b801ab25a124e57e5ce2049e40b9a1ef98af151f861b02aadd5038097a871a93366864446a4202948d21870021132a2ea1268e3c11e6410912445a5f5bbce01104b35ce692769d92a57ad3dc6e08d205d915e8f38f81b5bba136cd0486d310feb95f97dc9856927113d51642a081b42934da341bb6dddd73d88a3ac0d090821019d317462a140dfdee460e45e1877e061bf9d30ce9fefe715025a0251b97c4f1318d56f4d9c5342c9b63b50dd28383a12a4868de72fddc207041cdbf073d0c581e1421821713c19287f60ba5c7cd33d49c498adb0892da4ebb324d77a8aee06394bec9a12641315bbc01760043e764b3b8c8f82939a632f026981ef2ff4d540f025e042e491bfeb8a2deae19b0cefdbf0f053535f6d1d9ddc955331fff0b760de8c35bff6905326f227f72a0d54ef2b67ff5988330d7d5bf419619d997996ff8e3796de2866a6d5f905d96b634e0ed8bd4cb2e3dab55f20e754c6a2a821158c65065007', NULL, 0);
INSERT INTO public.paths VALUES ('kdymspylw8fgxa5m6y5hx66fd6x71bx1', '{"path":"/nix/store/kdymspylw8fgxa5m6y5hx66fd6x71bx1-source","nar_hash":"e0b76f1da1b146bba50ce1cffe81d5a05fcad47d37f647b81ee76c14592b6dbd","nar_bytes":632,"ca":"fixed:r:sha256:1gbd5dci8v773sw4gxipgpaclpx0sn0zxkz11jjvnimil4fnzdz0"}', '7772dc7dd151530346d3be7affcb2ba396c2f0c1559faf10a3e2a3729813f394', 351, NULL, '\x28b52ffd607801ad0a0066554124306d9c038de886c99d5e6a08da52be0b6f353818c86a4fa4b2ba8844524406cdbc3312493b0036003500a71866436e189bc092fb2487654013e16272d08021fb22a0850d7901ac888cdd58ba660dacb51647915e8bd5588ab5d641c212ee697293c9c15510ee25088f8747c2a4670e71cfc83c6b27f981ee54e330ba5e0927b9f9c232425f3a72b2cd2f0c2d3c73862cf4e6f7e5e1cc674b514b316715756d2932bef07d7c1aebf5c5d8cafcc5d8cca128afce1cae8d137dc3994f47ee993e53810e42d13397dc3c2741fc044c2709060a4775a6d04dc86d1284c7d3e42e75d56b5ba82dd48e7156bd189b625ce1ed2e9337cb52afec6cc4ce46a7ce7c421a3fedd4a10b210033010077e0f2e8e2965e02da8c0ca270529cab0a37e3ab227d6eadfcc4396e04d89031346d87084e0227c1c9c4bc0000584a0cc81764078e59020037c500038381c0406060303030c200da', NULL, 0);
INSERT INTO public.paths VALUES ('sv699bv85cckkb3dk58dcdh6zk96qp4d', '{"path":"/nix/store/sv699bv85cckkb3dk58dcdh6zk96qp4d-tool.drv","nar_hash":"9e6f2198744575f1623e33cc3db48776838761fcdc6518349e0d28535cb4e8ed","nar_bytes":376,"ca":"text:sha256:14xlvlpzl2j4s7jizzm2lmvxx0h8qilzn0gw08a3wip2nz132d8m"}', 'f247c6a2f080f04c28a3d996c113b6b3bff6d9b793a26b194f173aa2197749e7', 230, '{"path":"/nix/store/sv699bv85cckkb3dk58dcdh6zk96qp4d-tool.drv","outputs":{"out":"/nix/store/87lww3zbi26hv8176pp1z284dhzrnbpp-tool"},"system":"x86_64-linux","package":"tool","allows_substitutes":true,"hash_modulo":"153531c2b7e2463e1402fc01fb69c40882de77a5a2fe1fe5d1440afa2fddb493"}', '\x28b52ffd607800e50600424e2d2140699d0301f529099740f720c9cde258d5f018b85da97a2add871cabcb737c8ba5b66dbbb939ed8a9d14833ad3a6edfa553cf04c9bdcc4731574d6a8f359458303e17831cee339a214edf5d1226ff41295400725d75f15740f392c0a0b73bd51a7fdfaeb5f8c13992608ca869438308686324d0b42612c693138a871b0583c0493ac8c934a2e0793eb6715cf1ab696939b10404db813c6c80496cfab16567ac0b677624c0b9819c0b682ace5a4483ec8e5a00b020e00129b6061db51b2ce1b6507b7413860959d45bf9108f98081c0406060303030c200da', NULL, 0);
INSERT INTO public.paths VALUES ('cp74madpxj2xp93ygn501s0bmwb0qazf', '{"path":"/nix/store/cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv","nar_hash":"dd758afc0bae634d88253c37d0eb2bc211e7c46d4c2cc1225da79da3287be292","nar_bytes":496,"references":["/nix/store/sv699bv85cckkb3dk58dcdh6zk96qp4d-tool.drv"],"ca":"text:sha256:1fja4437bx50mjvfz73k6vzlzz9af44zx5m61df174r7xpi52j1x"}', '58f9d15e9340b1fd43a19ce88743dbab34532755935aaa4d1f8389a605302821', 322, '{"path":"/nix/store/cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv","outputs":{"out":"/nix/store/fhv74r91xx0s2hy828ndllv5v1hnp6k0-page"},"inputs":{"/nix/store/sv699bv85cckkb3dk58dcdh6zk96qp4d-tool.drv":["out"]},"system":"x86_64-linux","package":"page","allows_substitutes":true,"hash_modulo":"8c42a0a1df258fb92f2b16337da002ffd52ff99ff5238c1e27c7b7cbaa874fc7"}', '\x28b52ffd60f000c50900f69341242069cc03647396645a2f86bb333bfba701848c39564166be89f67ede900002981d4ce2a436003900370009cd95b612ccdee4e1ebab7ae738ba6da6090d96be54df4af201cf10753168760177778a1fda03dc3980bb2b08ddb64a1942307b9d200c6688cd94c53aa52915d34c44d324490ab9a3a689db720e7cde3ffc874f1910461053c4b72a5bb1296a5eb9c8475d2c0486294d6616bb2e0472d7b8d8284b381cd442b683a66dcb489b10cd0f5fa2c83bf0ab955c1b250f1fbbaea510262a44893d7c1cf8bcc781bff32ca0aa4a2333eeeeeefedef3be41b5f5b0dec1e7e07bf8b401dd77f0653a297b45ef1c7868084ddb43abaa449b01c6d1cd599d8c5c3205e3b850021200cb5b8cb0750e923d216532d276bd1ce6e9e114a0bda22342fa211406081e89900f18080c0406060303230ca00d', NULL, 0);
INSERT INTO public.paths VALUES ('87lww3zbi26hv8176pp1z284dhzrnbpp', '{"path":"/nix/store/87lww3zbi26hv8176pp1z284dhzrnbpp-tool","nar_hash":"8bf04c7bc8aab172029f5426935db301f5dc02d2ea6a581e03fa7eca45f671d1","nar_bytes":120,"deriver":"/nix/store/sv699bv85cckkb3dk58dcdh6zk96qp4d-tool.drv","signatures":["up-1:GMvTOu1aZFyzaOCCXdDDCJgTqKukwo9+j2ZAWQ3dqSV4B0Rtu+DkTNlCUrEtM3Ver0W9cXyiYca65lXv7bBSAA=="]}', '', 0, NULL, NULL, '{"upstream":"http://127.0.0.1:43383","file":"nar/1w69hmlckfj8dmxqxg0j0n9xkwlhc7prnhj8l9jgypdbnn5pvd5w.nar.xz","compression":"xz"}', 0);
INSERT INTO public.paths VALUES ('fhv74r91xx0s2hy828ndllv5v1hnp6k0', '{"path":"/nix/store/fhv74r91xx0s2hy828ndllv5v1hnp6k0-page","nar_hash":"8bf04c7bc8aab172029f5426935db301f5dc02d2ea6a581e03fa7eca45f671d1","nar_bytes":120,"deriver":"/nix/store/cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv"}', '0fa5bba881b3c3fd092234d18142eff6db4c2c7c7e3662aa9c08286bf1eee800', 92, NULL, '\x28b52ffd20789d020052440f1880d519038185cc7ff24f44769a81d9e8814379ddae3c4a01ff3f4230d5356ed46ce2a6aa87db3147c136fa4726b00b1f077f92f0598b6a97002b2f0208005328060c040602038181c1c0c008036803', NULL, 0);
INSERT INTO public.projects OVERRIDING SYSTEM VALUE VALUES (1, 'site');
INSERT INTO public.projects OVERRIDING SYSTEM VALUE VALUES (2, 'default');
INSERT INTO public.reservations VALUES (1, 0, '{"id":1,"project":1,"project_name":"site","worker":null,"resource":["licence",1],"until":"2099-01-01T00:00:00.000000Z","ended":false}');
INSERT INTO public.rollups VALUES ('project', 60, 1798801380000000, 1, 0, '', 4, 0.405735, 0.335791, 1, 0.921315, 0.250264426, 25687413.276672, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 900, 1798801200000000, 1, 0, '', 4, 0.405735, 0.335791, 1, 0.921315, 0.250264426, 25687413.276672, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 7200, 1798797600000000, 1, 0, '', 4, 0.405735, 0.335791, 1, 0.921315, 0.250264426, 25687413.276672, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 86400, 1798761600000000, 1, 0, '', 4, 0.405735, 0.335791, 1, 0.921315, 0.250264426, 25687413.276672, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('worker', 86400, 1798761600000000, 1, 1, '', 0, 0, 0, 1, 0.921315, 0.250264426, 25687413.276672, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('task', 86400, 1798761600000000, 1, 0, 'nightly', 0, 0, 0, 1, 0.11195899999999999, 0.003069918, 1383279.910912, 1, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 60, 1798801380000000, 2, 0, '', 3, 0.04809, 0.04809, 0, 0.328639, 0.027332388, 1519628.517376, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 900, 1798801200000000, 2, 0, '', 3, 0.04809, 0.04809, 0, 0.328639, 0.027332388, 1519628.517376, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 7200, 1798797600000000, 2, 0, '', 3, 0.04809, 0.04809, 0, 0.328639, 0.027332388, 1519628.517376, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 86400, 1798761600000000, 2, 0, '', 3, 0.04809, 0.04809, 0, 0.328639, 0.027332388, 1519628.517376, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('worker', 86400, 1798761600000000, 2, 1, '', 0, 0, 0, 0, 0.328639, 0.027332388, 1519628.517376, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('task', 86400, 1798761600000000, 1, 0, 'ci', 0, 0, 0, 0, 0.809356, 0.24719450799999998, 24304133.36576, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.runs VALUES (1, 1, 'nightly', 'admin', 1798801388498408, '{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}', 0, 0, 'failed', 0, 0, 0, '{"sponsor":{"token":1}}', 1798801388969242, '{"blocked":0,"queued":0,"running":0,"succeeded":1,"failed":1,"skipped":1,"cancelled":0}');
INSERT INTO public.runs VALUES (2, 2, NULL, 'admin', 1798801389270639, '{"build_request":true,"attached":true,"fail_fast":true,"timeout":null,"max_silence":null}', 0, 0, 'succeeded', 0, 0, 0, '{"sponsor":{"token":1}}', 1798801389647368, '{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}');
INSERT INTO public.runs VALUES (3, 2, NULL, 'admin', 1798801390023152, '{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}', 0, 0, 'running', 0, 0, 0, '{"sponsor":{"token":1}}', NULL, '{"blocked":1,"queued":1,"running":1,"succeeded":0,"failed":0,"skipped":0,"cancelled":0}');
INSERT INTO public.runs VALUES (4, 1, 'ci', 'admin', 1798801390066520, '{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}', 1, 0, 'succeeded', 0, 0, 0, '{"sponsor":{"token":1}}', 1798801390896619, '{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}');
INSERT INTO public.settings VALUES ('effort.budget', '0.5');
INSERT INTO public.settings VALUES ('resources.licence', '2');
INSERT INTO public.targets OVERRIDING SYSTEM VALUE VALUES (1, 2, 'hello', '"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv"', '{"out":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello"}', 5, NULL);
INSERT INTO public.targets OVERRIDING SYSTEM VALUE VALUES (2, 4, 'checks.mac', 'null', '{}', NULL, 'it is for aarch64-darwin, and the task is for i686-linux, x86_64-linux, x86_64-v1-linux, x86_64-v2-linux, x86_64-v3-linux');
INSERT INTO public.targets OVERRIDING SYSTEM VALUE VALUES (3, 4, 'checks.page', '"/nix/store/cp74madpxj2xp93ygn501s0bmwb0qazf-page.drv"', '{"out":"/nix/store/fhv74r91xx0s2hy828ndllv5v1hnp6k0-page"}', 10, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (1, '4961d0cb901e1b70aa7667e47bea09090dfd04b4258be20c14a39595bebc9c56', 'admin', 'superuser', '[]', 1, 1798801388356051, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (2, '3bebdc74f3e5a150800f95a5c62fd275430db8cce989a9d0f062a070e776b8d1', 'worker', 'worker', '[]', 0, 1798801388372523, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (3, '802bfd2147d55266a4e7d42f14e1f71532c1ed36b7c91e9e71b470e622c129eb', 'dashboard', 'viewer', '[]', 0, 1798801389883921, 4952401389883921);
INSERT INTO public.users OVERRIDING SYSTEM VALUE VALUES (1, 'ann', 'member', '["site"]', 1798801389845006, 1798801389845006, '$argon2id$v=19$m=19456,t=2,p=1$RL8RM8oSnQGW+LMdRRk5DQ$Ek5K7g4fTdyHHO4EJhhwN8ALtBxjFIosBBTmRH+hVgY');
INSERT INTO public.workers VALUES (1, 'old', '{"name":"old","ledger":"0cd8f59b465fe7fe09bcc68508a25285","version":"0.1.0","slots":2,"systems":["x86_64-linux","i686-linux","x86_64-v1-linux","x86_64-v2-linux","x86_64-v3-linux"],"features":["benchmark","big-parallel","kvm","nixos-test"],"mandatory_features":[],"runs_commands":true,"nix":"2.8.0","can_fetch":true,"cpu_score":677.0}', 8589934592, 1798801388834199, '{"admission":"active","note":null,"projects":{},"resources":{},"doubts":[],"last_grant":[0,0]}');
SELECT pg_catalog.setval('public.audit_id_seq', 12, true);
SELECT pg_catalog.setval('public.credentials_id_seq', 1, true);
SELECT pg_catalog.setval('public.notices_id_seq', 1, false);
SELECT pg_catalog.setval('public.projects_id_seq', 2, true);
SELECT pg_catalog.setval('public.targets_id_seq', 3, true);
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
CREATE INDEX paths_wanted ON public.paths USING btree (hash) WHERE (wanted = 1);
CREATE INDEX runs_by_state ON public.runs USING btree (state, project, ((id + 0)));
CREATE INDEX runs_hidden ON public.runs USING btree (id) WHERE (hidden = 1);
CREATE INDEX runs_triggered ON public.runs USING btree (project, task, id) WHERE (triggered = 1);
CREATE INDEX shared_jobs_by_job ON public.shared_jobs USING btree (job);
CREATE INDEX shared_jobs_by_project ON public.shared_jobs USING btree (project, job);
CREATE INDEX targets_by_run ON public.targets USING btree (run, id);
