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
CREATE TABLE public.cut_logs (
    attempt bigint NOT NULL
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
CREATE TABLE public.lost_paths (
    hash text NOT NULL,
    info text NOT NULL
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
CREATE TABLE public.readers (
    name text NOT NULL,
    reader text NOT NULL,
    given_by text NOT NULL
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
    counts text NOT NULL,
    request_key text,
    request_hash text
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
INSERT INTO public._sqlx_migrations VALUES (1, '0001_initial', '2027-01-02 07:48:37.488095+00', true, '\x5b6c220561c690ab51bf82a6b7fd9c2e3f53e917d8f01599d53175317d1e3d14c7f39dd24e76a4031a8add208df2926e', 44491606);
INSERT INTO public._sqlx_migrations VALUES (2, '0002_targets_left_out', '2027-01-02 07:48:37.533073+00', true, '\x90d4ee9ebd90030b3a243565813586fd090c7041bb5eff4b36b16482c35a7fd7bf9bc6f58addb006af9b9289d33d8aa4', 452830);
INSERT INTO public._sqlx_migrations VALUES (3, '0003_upstream_paths', '2027-01-02 07:48:37.533716+00', true, '\xfe3feac59ddd6b552e0c8ad3ab5a83885eb64d8d6b3425a524488301324bbe2515e4d46678c0887e581468f79b801ef7', 1031099);
INSERT INTO public._sqlx_migrations VALUES (4, '0004_request_keys', '2027-01-02 07:48:37.534941+00', true, '\xd9e91f432e852a8f5b28548744675786f797a2a7649dfeb4c230509b54461114828ff31a79bf15840682ca114f51802b', 1059580);
INSERT INTO public._sqlx_migrations VALUES (5, '0005_readers', '2027-01-02 07:48:37.536198+00', true, '\xe6f239b3a95975686e8a6409d31fdf8dad9f1450cdc9d8394cb6c2deb1a19a7bfe269a0bcbe884ec1ac82db76794f98b', 34122807);
INSERT INTO public._sqlx_migrations VALUES (6, '0006_superusers_runs', '2027-01-02 07:48:37.570873+00', true, '\x99f49d9f353c8829af7d042e4d04d2f2b4d23e9828414e9185b128ac8f31a2c93dc04db5c375b86fb4f6e59dc4000d86', 1425190);
INSERT INTO public._sqlx_migrations VALUES (7, '0007_losses', '2027-01-02 07:48:37.572664+00', true, '\x393d302fe92f78efa2179c2a04dd6fb740614abaf2e14a70f272244ff14fd44347c3820b596b4a2e788e4ed84ae815d2', 4123046);
INSERT INTO public._sqlx_migrations VALUES (8, '0008_target_limits', '2027-01-02 07:48:37.577086+00', true, '\xa416a36e3a6c76ff37edc4a9d86d78ba96956df4a413339355973bf635bf1d0ba7722fef1e52d13da384c4af85ea8680', 859731);
INSERT INTO public.attempts VALUES (1, 1, 1, 1, 1798876117731117, 0, 1798876117754727, 'succeeded', '{"project":1,"kind":"build","history":"1/make","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.107813,"missing_bytes":0,"missing_paths":0,"cpu_score":797.0}', '{"at":"2027-01-02T07:48:37.754727Z","outcome":"succeeded","exit_code":0,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.00005686,"secs":0.000991474},"build_secs":0.001783302,"cpu_secs":0.001055835,"peak_bytes":8642560,"disk":{"bytes":5,"paths":1,"offset_secs":0.003201321,"secs":0.000441333},"upload":{"bytes":5,"paths":1,"offset_secs":0.003642945,"secs":0.015407034}},"output_bytes":5,"outputs":1,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (2, 2, 1, 1, 1798876117758322, 0, 1798876117764564, 'failed', '{"project":1,"kind":"build","history":"1/fail","cores":1,"predicted_bytes":8642560,"predicted_secs":0.001783302,"is_guess":true,"waited_secs":0.003595,"missing_bytes":0,"missing_paths":0,"cpu_score":797.0}', '{"at":"2027-01-02T07:48:37.764564Z","outcome":"failed","message":"exited with status 2","exit_code":2,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000034557,"secs":0.000664864},"build_secs":0.001219391,"cpu_secs":0.000913802,"peak_bytes":8642560},"output_bytes":0,"outputs":0,"neighbours":2.220446049250313e-16}');
INSERT INTO public.attempts VALUES (3, 4, 1, 1, 1798876117829316, 0, 1798876117860213, 'succeeded', '{"project":2,"kind":"build","history":"nix/place\tx86_64-linux","cores":1,"predicted_bytes":8642560,"predicted_secs":0.001783302,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":797.0,"limits":{"timeout":36000.0,"max_silence":7200.0}}', '{"at":"2027-01-02T07:48:37.860213Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000143445,"secs":0.017863693},"build_secs":0.007371218,"cpu_secs":0.006511899999999999,"peak_bytes":4788224,"upload":{"bytes":128,"paths":1,"offset_secs":0.025825428,"secs":0.002266683}},"output_bytes":128,"outputs":1,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (4, 5, 1, 1, 1798876117878775, 0, 1798876117892754, 'succeeded', '{"project":2,"kind":"build","history":"nix/hello\tx86_64-linux","cores":1,"predicted_bytes":7357781,"predicted_secs":0.00457726,"is_guess":true,"waited_secs":0.018562,"missing_bytes":0,"missing_paths":0,"cpu_score":797.0,"limits":{"timeout":36000.0,"max_silence":7200.0}}', '{"at":"2027-01-02T07:48:37.892754Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000037055,"secs":0.001302686},"build_secs":0.007769015,"cpu_secs":0.007486257000000003,"peak_bytes":4837376,"upload":{"bytes":136,"paths":1,"offset_secs":0.009263278,"secs":0.002445742}},"output_bytes":136,"outputs":1,"neighbours":4.440892098500626e-16}');
INSERT INTO public.attempts VALUES (5, 6, 1, 1, 1798876117979300, 0, NULL, NULL, '{"project":2,"kind":"build","history":"2/running","cores":1,"predicted_bytes":6727680,"predicted_secs":0.0075701165,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":797.0}', NULL);
INSERT INTO public.attempts VALUES (6, 9, 1, 1, 1798876117997061, 38330368, 1798876118186398, 'succeeded', '{"project":1,"kind":"evaluation","history":"1/ci","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.0,"missing_bytes":null,"missing_paths":null,"cpu_score":797.0,"limits":{"timeout":3600.0}}', '{"at":"2027-01-02T07:48:38.186398Z","outcome":"succeeded","measured":{"fetch_secs":0.070140137,"build_secs":0.080500946,"cpu_secs":0.129346593,"peak_bytes":38330368,"upload":{"bytes":2848,"paths":2,"offset_secs":0.084852599,"secs":0.010255699}},"output_bytes":0,"outputs":0,"neighbours":2.220446049250313e-16}');
INSERT INTO public.attempts VALUES (7, 10, 1, 1, 1798876118188587, 0, 1798876118213636, 'succeeded', '{"project":1,"kind":"build","history":"nix/page\tx86_64-linux","cores":1,"predicted_bytes":6727680,"predicted_secs":0.18787372115999998,"is_guess":true,"waited_secs":0.004709,"missing_bytes":120,"missing_paths":1,"cpu_score":797.0,"limits":{"timeout":600.0,"max_silence":7200.0}}', '{"at":"2027-01-02T07:48:38.213636Z","outcome":"succeeded","measured":{"prefetch":{"bytes":120,"paths":1,"offset_secs":0.000034012,"secs":0.013537807},"build_secs":0.007574643,"cpu_secs":0.007194084,"peak_bytes":4612096,"upload":{"bytes":120,"paths":1,"offset_secs":0.021344871,"secs":0.002115897}},"output_bytes":120,"outputs":1,"neighbours":0.9999999999999991}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (1, 1798876117600580, 'tally', NULL, 'create_token', 'token 1', 'admin: superuser');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (2, 1798876117601988, 'tally', NULL, 'create_token', 'token 2', 'worker: worker');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (3, 1798876117623345, 'admin', '{"token":1}', 'submit', 'run 1', 'in site');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (4, 1798876117728771, 'worker', '{"token":2}', 'enrol_worker', 'worker old', 'ledger 1b84b1086d186f59be0c0d9abd96d367');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (5, 1798876117829362, 'admin', '{"token":1}', 'submit', 'run 2', 'in default');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (6, 1798876117958694, 'admin', '{"token":1}', 'create_user', 'user ann', 'member of site');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (7, 1798876117964241, 'admin', '{"token":1}', 'create_token', 'token 3', 'dashboard: viewer');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (8, 1798876117967722, 'admin', '{"token":1}', 'set_config', 'setting effort.budget', 'set, from 0.2 to 0.5');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (9, 1798876117971467, 'admin', '{"token":1}', 'set_resource', 'resource licence', 'set, from nothing to 2');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (10, 1798876117974774, 'admin', '{"token":1}', 'reserve', 'reservation 1', '1 of licence for site until 2099-01-01T00:00:00.000000Z');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (11, 1798876117979340, 'admin', '{"token":1}', 'submit', 'run 3', 'in default');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (12, 1798876117997096, 'admin', '{"token":1}', 'start_task', 'run 4', 'site/ci');
INSERT INTO public.credentials OVERRIDING SYSTEM VALUE VALUES (1, '2efd0ea928b0be69d958d2588cdc9aaeeadca55362cb32aa90bceb0ce5565723', 'old', '1b84b1086d186f59be0c0d9abd96d367', 0);
INSERT INTO public.decisions VALUES (1, 1, 1798876117731117, '\x28b52ffd6041025d0e00465e5924306b9d03c048b562fb1c3ebcfbcb6fea6d47773d33cd90e15b23bf7ddd030a1ac26009014c004f004b00b039e0963befd488cf9886245a6328ee92b6ecb3efd48722f6cd4af2cebb3f3c2849eaec8f24ef3ed731e5e3ec090b8220ca925814c728dcd20e9286401a62495a72f7d633c4bda969bbf5560be7ed8786e3d0a5ce9c478255e30aeeec78da902485ce2ecb9d7b2ac56ff996fb9e5d51c2d659b51a4c70602ec451e70142f47a05d6616e4345d8291f6f014b82868a70d656aa0a768207cfb64e01ef6cabd9eed1eb859ca8efd6c540a8ea2c51dcb9a5c4cea3528a0ff9382b3d902df77d519b23b4dc5b464c69e4b3e6c47d1e189d2d28b85395c37363ace6d9b2a4907b53eb386bee99675700d7b57035b492b360344ab2348ba4612898c4224922d4e845ad54638890194e670ac22c0d4934b70df57176f72742c7036f29b87343369c5dbb134a9a8542691a66c1380f534e3b75dc37976a89a559dc9d8a0a272020824889f945a05f2256175933a8cabeaa49d023c7b80eac7c2991278382029bc084ae91299b7acc486fb3771b6aae11ace13726bb3bf73d54d078b1b22072820c37139ae38a9cc10a732f9043fc82c3a91625d20d2224c67432c8b731a80c4a01');
INSERT INTO public.decisions VALUES (2, 2, 1798876117758322, '\x28b52ffd60ec02851000f6616323304d9d03c1106672f3db7f74b686668b337d7ede0959050d37c766ff563c941478100757005a005700ed3c59064c3d04c7bdd4eb29f046fb64b9d2bc2690e4608c51daa7edd8d7b35cc6067024ad3859be3d227a53acae77537cbbe4858c8ceb1592447196e66894e6245ac310121680b0802661c9db7baf497b571477ef1b01f27a317c724734408be5ea0a2db4cf45b40dd3b48aebe5a66735b4dcea9a3045711a84cd88e71bed7cbd607cbdd2ea3da01e8164c5842b1112a4a879802124f7db0496319a6c7065079bb1e0ca20c9c1fa6dc2d5799ee37916255b39c037e7a314c4691872b0d66f19105ca6ae0c5259d744699f1da709b98d13644407f1e4de15699f8d768ee0f684afd1de519ad5c279651064e79e74655868af2c684a86d092579ed32adabbe2c595314b92609ce60200d7c5702978829c87294f02511a844930cbc11604be95a2eb7579168531c7fd96717dbb836fe1de1b0bedb3213e5c2f66a9489e25a13c8fb33850848c54438e2457ec689ea61db2aae8ca96ec76296a564070a3372e08ee73520732202082e7c8f101a607824a84876ee8e4cd08896a0320112fb99c7e9b226a9712f06458f055047875b525c594c6c4b1b73fb52f0612441be067a0050733c46836620f8eb9401c62da7c90337c25d768eeabcb3c5042653d2f56167a75c2f1150a860abcb7da53041b6fc11190e20e2dc8217ee790728ba4722d6064d94d4901');
INSERT INTO public.decisions VALUES (3, 3, 1798876117829316, '\x28b52ffd60fb028d100016e16024206d9d03300833d9f8397c70cd22b3e4f293e02570061664b37c7b7bdd5a6a80802158045500580054005265c0d34380b8777a3d056ee927cb8de659e33809c75914bdb41dfbec2cf7b101fcc82a4e96d7473c4f8ad4d921295e2fd921e3e3ec0a0b45e2204d8249b451946908480b50b4000669c8f5bd6789bea989bbf7560ba22c1a85e4d9c5f0c91dc1708e65eacc2de8a7e35986246de3ec82a457315a2e7586b4246918459b0fcf5b7a3ebb607cbdb2ea3d981e81e4c6842b1112a2a779802124f7db0496f1996cd09a62c682b39668fd3621d173512fd500df9c6f529ad298656989a6fdf6e1e0f274b65050d51992e86747693a68a3041f11722c41ef4ca19f969e1fb83de1b3f41da3492d9c67cd4186a0179d312ce8a9ca4dc91056f28ca7b40d7d53ec386b8b00d7c570355872ca42619645d312a44116a63504be8d9eb39e5c3db074ec7a083ec799a287dead05fd644487b38b593610675112c76996c645c83835e44732d5128cc3e85d453d675cc9d6474f73c3c17d6e5d0eee830237202002421c247707c8091c1b4915132b8d6d1726506de011021b4ff83c7009360ca1cfc382af2290acab2d2aa63a2611b9cdaa7d3d260185017e0666e6e08718cd46ecc1a72f704f2c997cf946c80f5fc93502f7d6645ea843658d17330b3d3de1e00a254305de6b65a72034eeda11a022af16e4a2076f6813a8da307b80454f682389f9ba4942154f0a');
INSERT INTO public.decisions VALUES (4, 4, 1798876117878775, '\x28b52ffd600503fd1000a6226524206d9d03710833d9f8bdb872cd22b3d4bf41f191a8212b2232709bf5d30813484030230259005c0059000ea3bcf3641970032244dcdb803d05fe789f2c579a578735a4b1c4f23e6d537d3dcb756c0043d2a226cbbf474070a2aaeba389fabb6486a41cd72b30ce35ae419cf29ae5398690b080c6025cc292bff75e97f7ae1adcbd7f048a7b91bc5e0c9fdc118a87b15c5d9f85f7c98056314dbbb85ed1042d45cbadae89c439666113e2f9c73b5faf48c15e69f51e342081e4c58c2b111224a87980212437dc04961434d9e0ca10c6589b54c175690d690d37e1ca380ee204d7131746526fd510e19cb0a134a73084bd86eb78e272e39a6895754d94f7d9d4349f68a9293aa8e8e12982d7f63e1fef0cc5ed19e1e3bd2969561be7953d91a3084a578685f7ca7aa6e4182d79e539ede2bd2b665c5be31c1300d7c5702d787a12c53589b230ad2d09a73016e14ad095f564eb81e5a34982695ac40dd771fd7b1421e3cabc47f08f85f7a9a01cae17b35c240eb3288ed330cd1321a946478624570c718e7b7fac0abab225fb5d829a174f5ce88f37202082e9ccf5c80930311234522c09632d1328dca726c70604c84ab8701412f6893fc310fa3c2ee85202bc7475e5622ac6ac91b73fb50f26124333b0cd90950133d668367104f683c83420fe99ee7164b0afe41ac9bdb599177aa8acf062ccc2ee2614b80271a81fbf576e1f82e0b0330117fa74812c7af8866e02d60db3077238ac47b7ece6a4');
INSERT INTO public.decisions VALUES (5, 5, 1798876117979300, '\x28b52ffd60db022d100046616123204d550730ca4c30e8e295442f7d4bfd1b141f891a32addfbf9e5b1442950401920011540058005600d064c0514470b8378a5d054ec157a6fbd4aff65ee2bd048187b6677f9de9426c0037749a95e9e1239a084de9eb0e340f4fb94127c4d71518439e7b0987c045011d43682ce06001aeb176f8deaf04bea588bbf7548d2fb628ae39053af4ab6278e58e58308d65e98b5980af8d661710b48cafca81e2b468bad257a21c07738963b5e17a0a9ebf2a39632f9d7a0fa248409951e5528484a7691ee007ca1d3781e96c2a1bd459f0c512ace326701523373a4fafd42063ad314ada5334842518ecb8108c5c8ebe94439abe1a025f7b429571764212623a0c434efc3ae02b05cf8ddcae3252f03d9f2aadac5f8c91ec38f1f96258809726a6529672a25f5ca165c0b7c4010055c5502def5096d71405d25e3b0ec6608851280a97280b43dad212c75893719fe6ebebf08e8c8d2f05de89a716e0eb623a7c55cc94d15ea240de5b928589a0336ac90d658925dc73f0cc24355f3cd1867f9a660623b7391531202082e9c8f1016f6472816d2909da000f2a18288446ff1e86d0e771415811f0d5d5978aa91b93476e87dabe19481865a037032e0ea06946b31177a0cc05e388f16784fcf0555ca3b8af26f3400b95755e6c59f88d0949ae601c6a58be544b257ce30a39030b735c2017f12b87132dcaa5c744480ebe6dc4a0b82505');
INSERT INTO public.decisions VALUES (6, 6, 1798876117997061, '\x28b52ffd6040035d1100c6e16224306bac03c0880ac929d7a0e40f1524050e3abaeb9969869005d102b8d7a452d010064b085600570059007013389a0c5882080ff74ab0abc029f7ca74a1fac5108c318a7bb42dfbeb4cf7b101fce8242bd3bb3f3c18c9f9f5279277a7eca0f2f175058461ad69104d718a846b0c216101080b68094beedefbc5b8f794b87b4f059f935329c738d12faed136dc7bb2e38bb957ee0786f3d0af6a11ad037f39d06b6e7cc1bd3ade32a2681b5f15e55e9beeac8feb2977feaaa284bd74ea3d902001e5468d4b1112a0d73cc00e941b6e0253f92a1b5459d0014cc1b4a4318ee5b93008c2dad2d813c189e1c4850fd43b198221c25aa194689a2569b80f272e4b5f8d3104730c1132c89cbe12c5bdb68caaf3ac8ce2433e5f887ba5dcf9c5ed1a21e5de12aa7363fd624ee4e781d0d762c1050055b5a81a1c3989d2148992581024c134853124c285de57e5f5c9fd89d0f1d5b83f90211bbeaa45c5a89c4cbffac187e93cb5e05e996923699684d2348a45e13c5029b1b474e4477932446b9abb33cdf7c5136d7727ee3b55053f202042e29cb93bc809d41dc907c4b2d3b6bf081437300c018113ec6707b51c4b66edf3f1e119ab2e0310b8ff8516fec6809092418d881178c6b5160f50be40870079efdae0a301659ca9a149a19602218aa2dc7c9290fef948622336c276ec6e315dd6d5bd981d63f380959c1293aa15d7c353a840e3300487fea7c8bc8e80cc5367022eacf90279c42f388c6e512a3d28c27966e3826c1302daa814');
INSERT INTO public.decisions VALUES (7, 7, 1798876118188587, '\x28b52ffd60fc0385140016297624306bac0351d002771e19d6a20e154405129cadf367f22189ee03bf09600f28680883250469006e006b005f8b2c9508be92d790ad9111be1a7b48d32c097c47544137e201d4951bb1d2803fe0694f5ed0afa559649749e023ae52fd7a4f7630a29f4949b4e7e11f9e1849d3d7a1483afc6cc6941c5f4f706f798f212f814f816e0fda22d8225cdb76f8ca5f0ebe4e8dae95ff08f521e130b8276751795aa753c281b8a7d30c3ca54aaf004f190f27a288155f15c3586b9a7b6ea1285289af45e5e9cb21fac1432c45d2214175f2f4f59aa6699a85b1e612f7dc63c8c2d3a7e91ff0fd554929569e546583461c98ada092e701c2e2a92dd00eb36b64849ed243bb204ab3bbec8bd8a15dc25661eb1659f8d4562c0c63eb164772841864a4343618c630acd5c80e477237be186464d8447db5049e5629a20c9e3ee0fb915ca98c0ff82a2de8c4927ead231b82e2e26b41017ea21c3a5b4a6a7e358d58015fa7667ced635c730c84e657b570da010055b550298ce216e66dd25e5bdcaea223a725eeb5445918531897ec321979f17cb1c6be9a75ca425d233bbe0e0fc9c8f85a060fc584d4f0552d543ba5a9677d22d473fa43019e764f456b1625699ab73ce7614a8d6e2c55f6337b5ac4350edea1a6e7aba959e19f3f2a2649a8418d310a1147a868668141a9d520022270ced81e11203c8a9582459254da0e37305704f437016fa7900520c5844bb2214be8dc76b6f99fe43f8c7a14bb80ce789c882a2ca7133dd93b9261ec1c3176521ec557b6a5888408741cb066802d716e8d50b54ae7be595b700805e41107de5908594ea69e300fd00a0a16a28f1a96a79223da53c512587f49ab55b62309dd50ace47a34120f79e91b3b03eb745d472dbc0365e7cbf2d4452d05e165c635e4967d7815');
INSERT INTO public.farm VALUES ('db953cef64857412', 4, 10, 7);
INSERT INTO public.holdings VALUES ('artifacts', '9i1x0p3jd45y6ciyj95yjy5g95aah92m', 86, 1798876119261259);
INSERT INTO public.holdings VALUES ('artifacts', '06svalb6kx3w24l6m37swan9n7b6inms', 966, 1798876119261258);
INSERT INTO public.holdings VALUES ('artifacts', 'dpny69k6r69hyg02v9qy9nqp1v334il6', 231, 1798876119261257);
INSERT INTO public.holdings VALUES ('artifacts', 'vyscgp9px0fp2xmv2jk5a5kxjlga0342', 321, 1798876119261256);
INSERT INTO public.holdings VALUES ('artifacts', 'pjs80p4xc6nzzl2hwphl3q28dlbmavhj', 367, 1798876119261255);
INSERT INTO public.holdings VALUES ('artifacts', 'vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc', 231, 1798876119261254);
INSERT INTO public.holdings VALUES ('artifacts', 'jyhlr1g9ryh3br80y4cq5amj90yqwr77', 103, 1798876119261253);
INSERT INTO public.holdings VALUES ('artifacts', 'hysh62idnj0hh9hc8srn0cc0cq3bjw37', 302, 1798876119261252);
INSERT INTO public.holdings VALUES ('artifacts', 'yncabnvb092mqyi3qaad9ailb3k3549a', 0, 1798876119261251);
INSERT INTO public.holdings VALUES ('artifacts', 'fvr1abfwh8lxm2arkqv15n258vq95hpy', 89, 1798876119261250);
INSERT INTO public.holdings VALUES ('artifacts', '9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004', 5, 1798876117745071);
INSERT INTO public.holdings VALUES ('logs', '6', 285, 1798876118171252);
INSERT INTO public.holdings VALUES ('logs', '1', 5, 1798876117753940);
INSERT INTO public.jobs VALUES (1, 1, 1, 'make', 'build', NULL, NULL, 'succeeded', 0, 1798876117623304, 1798876117754727, 1, 1, NULL, '{"outputs":[{"path":"out","digest":"9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004","bytes":5}]}', '[]', '{"name":"make","package":"make","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","echo made > out; echo said"],"outputs":["out"]}}}');
INSERT INTO public.jobs VALUES (2, 1, 1, 'fail', 'build', NULL, NULL, 'failed', 0, 1798876117754727, 1798876117764564, 1, 1, 1, '{"failures":1,"failed_on":[1],"message":"exited with status 2","released_by":1}', '[1]', '{"name":"fail","package":"fail","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","exit 2"]}}}');
INSERT INTO public.jobs VALUES (3, 1, 1, 'skip', 'build', NULL, NULL, 'skipped', 0, NULL, 1798876117764564, 0, NULL, NULL, '{"message":"it depends on fail (job 2), which failed"}', '[2]', '{"name":"skip","package":"skip","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO public.jobs VALUES (6, 3, 2, 'running', 'build', NULL, NULL, 'running', 0, 1798876117979300, NULL, 1, 1, NULL, '{}', '[]', '{"name":"running","package":"running","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","sleep 100"]}}}');
INSERT INTO public.jobs VALUES (4, 2, 2, 'place', 'build', 'dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv', 'x86_64-linux', 'succeeded', 0, 1798876117829316, 1798876117860213, 1, 1, NULL, '{"produced":{"outputs":{"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place":128}},"indirect":true}', '[]', '{"name":"place","package":"place","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","outputs":{"out":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"},"max_silence":7200.0}}}');
INSERT INTO public.jobs VALUES (5, 2, 2, 'hello', 'build', 'vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv', 'x86_64-linux', 'succeeded', 0, 1798876117860213, 1798876117892754, 1, 1, 4, '{"produced":{"outputs":{"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello":136}},"released_by":4}', '[4]', '{"name":"hello","package":"hello","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv","outputs":{"out":"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello"},"inputs":["/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"],"max_silence":7200.0}}}');
INSERT INTO public.jobs VALUES (7, 3, 2, 'blocked', 'build', NULL, NULL, 'blocked', 0, NULL, NULL, 0, NULL, NULL, '{}', '[6]', '{"name":"blocked","package":"blocked","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO public.jobs VALUES (8, 3, 2, 'queued', 'build', NULL, NULL, 'queued', 0, 1798876117979300, NULL, 0, NULL, NULL, '{}', '[]', '{"name":"queued","package":"queued","requirements":{"ability":"commands","features":["gpu"],"cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO public.jobs VALUES (9, 4, 1, 'evaluate', 'evaluation', NULL, NULL, 'succeeded', 0, 1798876117997061, 1798876118186398, 1, 1, NULL, '{"produced":{"source":{"locked":"path:/nix/store/06svalb6kx3w24l6m37swan9n7b6inms-source?narHash=sha256-HFpCAg8Ft6FPhGaAZ28m2k1oGdoyFHRxjOPnZTeS7hk%3D","paths":["/nix/store/06svalb6kx3w24l6m37swan9n7b6inms-source","/nix/store/pjs80p4xc6nzzl2hwphl3q28dlbmavhj-source"]}}}', '[]', '{"name":"evaluate","package":"ci","requirements":{"ability":"fetches","cores":1},"memory_bytes":0,"timeout":3600.0,"retries":0,"work":{"evaluation":{"fetch":{"flake":"path:/srv/flakes/site","allowed_paths":["/srv/flakes"]},"patterns":["checks.*"],"attribute_timeout":600.0,"evaluator_bytes":4294967296}}}');
INSERT INTO public.jobs VALUES (10, 4, 1, 'page', 'build', 'hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv', 'x86_64-linux', 'succeeded', 0, 1798876118183878, 1798876118213636, 1, 1, NULL, '{"produced":{"outputs":{"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page":120}},"target_limits":[[4,{"timeout":600.0}]]}', '[]', '{"name":"page","package":"page","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":600.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv","outputs":{"out":"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page"},"inputs":["/nix/store/yncabnvb092mqyi3qaad9ailb3k3549a-font"],"max_silence":7200.0}}}');
INSERT INTO public.leader VALUES (2, NULL);
INSERT INTO public.lessons VALUES ('\x28b52ffd04488d2c006a54300e234067540f78532b3050d76eca543523eee19cfe37567d4b1829b7cc702bcd1945510e04de00de00d600534ae5b05cabbf9d71ce9824d05c9612620c712af061a06288cbf2db196942018952a14c4c9ee86cf4d61023b37c342bd262cd783b0d18c500e3b3d1db7980d159aeb559e884512e6ff456c2447112e8f2519b78f76fe3d32413819c6439b552edbd9be8b73389136964333732dece289d05ce8ddeceb828742383371ee002c0d730b8bbbb93f1762e91ce8489480911a6d9e8ed8c06f09040677935d16f1fa8291c182891419ee8200c42634068e4dce8edd350b82874c6e55ad9db62a3b74c749ae57f4b9d25520a113aa1dce8ed840a50ca84b9ec6f9946994f34b0514a617915af9c7306a940858dde2e0f2c583e8e271e9e0661f9388eca96eb2eba4968202ed7da12d2861aa294903674b9d657decbfb9be8b70b3497fd2d65a026d9e8edb34fcb377a3b693c245061a38384c6828d7895c48db7f330215daec7119906619ae5e38806d0e9e4ae9333d7c919fb56c9b12fda956ac9003a8d94f18029f6ea5563af5eb5c2dbb12fbc1dfb46ca787000621449b018c2da014aa0254f2ba5d67e354ffeea6302a503e080c24805164809312d25c448051600f035f838eadbc804d8886b41218742cdb2bfa5492cd03c0e92209966d999b8dc6f03ac2dc6182b542bb8f6722faf5fee5c2f37f5eeea897767df9a7b7f4b216288064267a4502ed77a34d1ccdd4ca350882a7416a0f9dd5e15ca9b6866047135a68a9518e1bc52d14c2dd5441b6f2765e2d22ccb473782b89673f2e6260ae3ed021f83e5221e243416c4c731c0f8380584ce7860a01c2c1fc65bcac4243e1bbd9d912a0fc272ad4d1c50e8b04ece0c18654e65291873ab3995dcb3a5fc9777d19c4a0a4458ae8d7d5aeefcd3f2b7f3306113cc5b4a85abe200a3c35e39e7de1a98b8fc4939e7ded207d2b9d1d14aa55e5e78f27636de4e26b5d65add3be55cdfb556af5e356fff85fa77cad37fb18a65f051574aadfdbbd66aa9b45c6b4d2bb1e6ea4c716de45cf6b7933a4ba4146ef48ea332d7c9d9eac63e3d73ab8be49c73ae704fafbe7df37e838fca546aa2234d14437c9c657f5b680a6cc46e186fa76ff4d6f034497c9043021fba5c8f1dc014539e88d63cad2f3cb9d55ea5b512d1c65b5f3e76c02a3eb946bc7a6dbd6f01a909bc093e755a76ed9b53cab973c5b7b59a68e36ddae86d3480135aaef5308eeac93db1d69c68acb1d4cabbb9b7f6ca31c5dafb72c572a90580cda851a14148294432a220494952e890221122b2493a12401040e07020c8721045511052c81084141189318188445234a26a338124146b81c850aee05bde89cd576486e8ec55c8ed90e69f575e210ce2ebe26fd7bd421ebcbe92f5b8c12e52d4b37d863b74e35fba09c0d16f1d10a982d313bb43b80a28596f12f454015d1a9de8dc02639cc61344ea586ac05fa2ae4ebd6dc90c3076b87d94f84c58dfb6e8b528903cb2703f1246a899cd4f46ae2fb0b53fb1b36e09e5c0bee0abd6e383877376d4c5d0a5796f3b61315c5af2fe873a2fc5718a0732e6543ed8d88a377779f77a7f6e88a58b6b5ca0cda167f2018adc445c448e209f02e49a8ce2f272e5ec675050472502ed32cb947c8bb776d6731203b1f02ac1998d7c762bf1c9dfefcf497575a95fd75e76cf5b74d4a05e4e502411c862352abb49e48c5956e3b6b4dc6712c53136635f18b569351e97982f7d4bdbf9b02afe382c7d617b96390febf2b30f783b525a49a5f9c37fad60e8a4cc6880f07809243b0a394dcd74ad16ffba36f377db726c1b40b64ddc72ad2db556c0f46d2a511157a7e2c75531b124a976fe7a414dbd1d8f5fa5318e8f5b1d9abef73b1388633c76956e5d3d64224bce1100e0e5480ba0ba5975fa34d8fced6565979eafea5c447f0f563cb06e7001aae079e5ed7fa1f4debde871a34c9dbcafdf24205cef259f8eff9e5330d30f598d992aff4126c3');
INSERT INTO public.paths VALUES ('dpny69k6r69hyg02v9qy9nqp1v334il6', '{"path":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","nar_hash":"6305c317be5c666467147aa3e3692b6ed0e4230fa891b65af08c6457bb60fe98","nar_bytes":376,"ca":"text:sha256:1mwj68yfd3xmvjkyzi00yppn3l7alv71q8cjxagikg6sdwb2vxlg"}', '25c06dd1fcfd7c5f2a6b92914e731ca5a19b68f00dcf9186f7a11c8787a5ae04', 231, '{"path":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","outputs":{"out":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"},"system":"x86_64-linux","package":"place","allows_substitutes":true,"hash_modulo":"8ff62d166fdabc199fea92211ccea6ead061eff500c4efa7dcb58fe63c3292d7"}', '\x28b52ffd607800ed0600720e2e22306b9d0300839203fb267a74d1b55e57438119dc8e0d37edf805869830907a455353b66d9b9929d8a395d39cbe9429bb7ea306bf94c565408f5a7c39aab8a42402240189626340f69188f4b8bdde6d7247ff4c0a7c0be5fa8a820f4a12cc028350dd5105fbf5d7af6bd023890c9aa7b5a5692cd33197c6319f63e69260380e1e0515e235ca46494e4af5a072bda4a42f676dc38bab7098245c0925e7836383a8c6460bd8f63ea6748097016c23926d788f8b2da91ef4400d00129b8d9475fe2c3b180ed805acec30fa8d44c8070c040602038381811106d006', NULL, 0);
INSERT INTO public.paths VALUES ('vyscgp9px0fp2xmv2jk5a5kxjlga0342', '{"path":"/nix/store/vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv","nar_hash":"d39fd2c1d43a84e14948af211be6056133e6d8cc7b3ab9e517be03b5016b4e86","nar_bytes":504,"references":["/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv"],"ca":"text:sha256:1lknzjx765yb9j6pz8anlpf5ik2aif14f5sv36va89p7jipim50f"}', '5e5196f9eeb406ecac0931ec63cebd0767b23d9cbfa66378625962a099ad6827', 321, '{"path":"/nix/store/vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv","outputs":{"out":"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello"},"inputs":{"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv":["out"]},"system":"x86_64-linux","package":"hello","allows_substitutes":true,"hash_modulo":"d49f9921466693705f3fe110f1eb99f26111d2fcd790840a21d5c38aa997a0f7"}', '\x28b52ffd60f800bd090016d441263067641e40933b6987005155f6cd28683760517b9ce148296915024c89ab0e880c0ca4093352370038003800d23131855dc756efe1ef5846b973dcd42a9e010e5cd89dd8a5641f348e368b266e83eeee5965ac0bda35417727c6d42a95381a5bbd8d108dad8ba26849655d982da819902853d8e0a6006cf2ad20e7fcf3dcdffd9db27652e370c006ac8c40698a8c25978c207042a119c328c196e615b22515165894ae504c14265050d64e010545e5f477390d77dee975dc9a38fc7dcb6eb5c6d20c68109bffe3fcf31ee75dc350c294d15646ddddddfdfa3dcfa7895df972f7ef9fbfcf295e77fff0846ccd12ee9c2f14008a3719208d91811193a5cc402957d964668124251100d36b10b275fe287b30dbb09fc3fc1eae068ce77e182cc0aed204c12311f201038181c0c06060608401b401', NULL, 0);
INSERT INTO public.paths VALUES ('9i1x0p3jd45y6ciyj95yjy5g95aah92m', '{"path":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place","nar_hash":"aa68c5d1cacffbfd27703c9b2dd87008393640946c7b31d0b706ad2a03e4ec3e","nar_bytes":128,"deriver":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv"}', 'aee65b3ae4dc4645062fefec01f758ef03fc8cdbddc140cddb5283c9d394ee01', 86, NULL, '\x28b52ffd20806d0200a204101870653306225a166d06865f6cfeffffb52c5dbfd21f60760aff7fb2ba70149723db4e44fb72dfc31e566c242675e13fa1c01e8cac7e65e5e41a535c00f73602091400031821843016da', NULL, 0);
INSERT INTO public.paths VALUES ('jyhlr1g9ryh3br80y4cq5amj90yqwr77', '{"path":"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello","nar_hash":"ad9d48bc15c2f5a3aa03c32a8790d7afdf8386b775c2b5978cc22254b07d3795","nar_bytes":136,"deriver":"/nix/store/vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv"}', '13edc6f8f0461ea10acb91ea09a78e232389d7d7aad5bf56ee01da52007a6154', 103, NULL, '\x28b52ffd2088f502003205121a70c71a03013a24912e13a8b170f4c7550507b1efb41d2e3fb329ff3f33f234ad936ccf8bba4e742e012b8385b930aa8f3539422075e33f0587bd7899f81b9485c694266468f0240800c7601818080c040602038381811106d006', NULL, 0);
INSERT INTO public.paths VALUES ('06svalb6kx3w24l6m37swan9n7b6inms', '{"path":"/nix/store/06svalb6kx3w24l6m37swan9n7b6inms-source","nar_hash":"1c5a42020f05b7a14f846680676f26da4d6819da321474718ce3e7653792ee19","nar_bytes":2200,"ca":"fixed:r:sha256:06gfj8vnbrz3iiqp851jv8cnhkfs4rpng036hi7s3dq51w144nhw"}', '4e182f73ba791ff7bebd70d675c761ee0f72821472a1432aa7001576daace995', 966, NULL, '\x28b52ffd609807e51d0006339c3c50699b0e303333333333333333c94d29a9e12022effbb27fff2c7d12faf63a106d67c594a3962a6ab01e9846cc5bec4595b28fb00db30572580080768d009d007d00b425e720e724e730c935337598e4ea523cdd0607c2e171b24f5e33d3f73ccfe48ae1591a482fd1fbcac880824b2560547090615abd3a63cb78551eef88f3519065f4de943599f8b8b4f1e9b52f4d5f7cac71edb93dd912a05128afcb520014cf878e38df62a0ac3270f6dc06d13694dbb234524d406badad66d3eda13d9a436b0d32b11cd1b25038d111671b10876f68f5bf9685473c68780800e1f0646e2df4e21a4512b594bb3ac9497a3908ca3229af29b995152823e480f372508649aef6a599d141999b2e1819201534178459a30b1614281c8913322a1e50a20a0bca00454383352c0c060a2c281913b213082c22d0aa4e7256850d289c0e7292031715128a0805844212a18838c96dc3059004024120b9b8482081488eda58458a237485d26192e36a4607ed15af729b7205fe73ad9e085cca6b9ef2ab68359cd017ff77b047d1b99af14de76a52fe5f5a8ae7a58dff77a6dfe9958e24394f032f87afd0faca5855f193638d1c4b5f3bbef742b93a35e1a119e105622c2c4fc98b339c2e05597e66e0d7021d51c2239c08e76d28b854c27fadfe8c5f5a77693fc3b43a54b712a9a52ef5adb5d65a7b1c3267f2fccef39e27fb64ab84d5278ae7e39bc53cfe78dd4bc20cda0d9b9962126f7a33d3dfc19c199d09b5ce64abdccfb5fad1b94f5fcda637fe289a5ec9ad4ff64925f7f11ed711e78bb25dda98849bfe649bc560128f5a69b3984b1b8f57daad400333d30dbc8e74ad19a7efd2cede44d2eb4d97f492125628b460597aab078097a871a93366864446a4202948d21870021132a2ea1268e3c11e6410912445a5f5bbce01104b35ce692769d92a57ad3dc6e08d205d915e8f38f81b5bba136cd0486d310feb95f97dc9856927113d51642a081b42934da341bb6dddd73d88a3ac0d090821019d317462a140dfdee460e45e1877e061bf9d30ce9fefe715025a0251b97c4f1318d56f4d9c5342c9b63b50dd28383a12a4868de72fddc207041cdbf073d0c581e1421821713c19287f60ba5c7cd33d49c498adb0892da4ebb324d77a8aee06394bec9a12641315bbc01760043e764b3b8c8f82939a632f026981ef2ff4d540f025e042e491bfeb8a2deae19b0cefdbf0f053535f6d1d9ddc955331fff0b760de8c35bff6905326f227f72a0d54ef2b67ff5988330d7d5bf419619d997996ff8e3796de2866a6d5f905d96b634e0ed8bd4cb2e3dab55f20e754c6a2a821158c65065007', NULL, 0);
INSERT INTO public.paths VALUES ('pjs80p4xc6nzzl2hwphl3q28dlbmavhj', '{"path":"/nix/store/pjs80p4xc6nzzl2hwphl3q28dlbmavhj-source","nar_hash":"7b59d52390053a15e85d723e779e3f20ae153e2da8210e59fec9cbba94b5c0e8","nar_bytes":648,"ca":"fixed:r:sha256:1s60nnabmjy9zrchw8d85lz1bbi07yg7fgkjbpl1afh5j0ixanbv"}', 'd4fdc56765aebe1f49c446f7bf9078e1ba863a167c08e458221f31fb424db4ad', 367, NULL, '\x28b52ffd6088012d0b00b6d64424306d9c03c5a3acc54223a1683254f95d786a606060373952adeee1ac54d060f6e5eeb1033e003a00370011d4d1bbe488cddbfc188182fa448f8503cce38048e3c542f4699c72f32a0155015fb3858d51054a29b55045ab0095a00094520cc94e3487414d228dd54191e337581989b83d49034382e110c92f77dbb1227e7583eb70bb94707ead75a2c165de58f8dc1b0d35c8e21beb94bf7c21eadefbbc21f1e5b1036c1d76e9dcbea64bcf8e1ec21fde34b8f1cf619bcfe6d7e4f2e6d77c2928caa7af8827db240ff1e5f101f52b9da8707328f9e57099a705000ad3d7b4b0c0f8f28edebad60bed7597ae289f9a5f2321bc95e5731f0aed43a1357d25370aa84cd2c0701854959e1bc1ce2753c7d42d2224210033010077c0f11051abb68d208530ecc1ed10251782842a63feb59662b19173dc08b0216368da0e119c044e829389790100b09418902fc80e1cb304006e8a010606038181c0c06060608401b401', NULL, 0);
INSERT INTO public.paths VALUES ('vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc', '{"path":"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv","nar_hash":"3b6262ad5462fd78af70f019eeca1e85fc9f41630743d90c289a05a550baa5c6","nar_bytes":376,"ca":"text:sha256:1ql4n9g2q12n8g84780f4z5i3rzjxcpv3n7rqjfpgaym4fbmfwj6"}', 'ee51a9086bad6343ff2421fc2b1b70d24a70d07d4bef4f16708413d2c848b389', 231, '{"path":"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv","outputs":{"out":"/nix/store/yncabnvb092mqyi3qaad9ailb3k3549a-font"},"system":"x86_64-linux","package":"font","allows_substitutes":true,"hash_modulo":"4672579723d5ab779dc4f9d8b12febf2e711cb270ea043d04356042c5eb284e2"}', '\x28b52ffd607800ed0600228e2d23306d9c030d345ac277938df990e8f0ae0b0318614774f4b1992dd0e2650410f6ea4801b66d9b3187bdb15356f24b99b2ebb7d1de97b2b80bc94dcf57a3cee7040d100684e1e24a0446d05e0f6df2461f49e5b947b99e9a9e939284c241b140bd5187fdfaebe7838ca431098505627924d798456b8ec5558e460273f03cded3a057291be1940ae59e72fd9ce057b3f6e1e23604c8f9763e0899c0b149d3c3460fd8f64654d3025e06b08d90ecc345506c09e59e0b020e00535b4061af41b2cefb6407b341f8afca60d1ef2142966074301018180c0c8c308036', NULL, 0);
INSERT INTO public.paths VALUES ('hysh62idnj0hh9hc8srn0cc0cq3bjw37', '{"path":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv","nar_hash":"c84d0b79af4101b9b2bdff8f7b400a18db1e3b8ef0e3723887aa6d647bcfbc34","nar_bytes":480,"references":["/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv"],"ca":"text:sha256:0nim4r9mq8c3v6s7sn9fl85i9zprgvsfi1064i9473kwhipdl18w"}', 'a890b49d5c157e99c4318c27af82a9a5b0416d2f6059edb5a72af603e6f9f9db', 302, '{"path":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv","outputs":{"out":"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page"},"inputs":{"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv":["out"]},"system":"x86_64-linux","package":"page","allows_substitutes":true,"hash_modulo":"fc8a5e80956e811bfe43e27c6b68b09efdee28ca2dfaa8edf51d9e638c725843"}', '\x28b52ffd60e000250900c6523d223069cc03e082108a45da727b8bd213460423d29d5f6377b32dae0f880c866f7e6b0a32003500340018a2498ab4b7cdaa768e8b57d69830314ba3a515c4035c7f6652ac2cc0cc1cadcd72003b066066c311af9ca0fa8726291304d48c14283554d6c5c2a29857522cd6758e3fafdbbbbda3f4d6b15913d35c17c1249431dc6b513fa1b489981622f8867a2324d6ca06f052f810dd0cfb507b43f168c77bc2102a21d2de5a46e53c9683c201a1b53f8e3fef71bc6f4d18585a45078425f510cd854b7103ccccccfcf83dafa968b10d6be7cf5f7b47ea693b7f3526a6cc603bc70b0c04e39b8551160a9cf29bc4ffa5c8eda292e6201100bb6b10a775de117bb0d584ffc2fc198e00dae31ab1d00f413340f048847cc0406020303018181861006d', NULL, 0);
INSERT INTO public.paths VALUES ('yncabnvb092mqyi3qaad9ailb3k3549a', '{"path":"/nix/store/yncabnvb092mqyi3qaad9ailb3k3549a-font","nar_hash":"8c968bfdcdf76c26b105727c36b0b7dcc49253ef68472ba0c9b2a0ab225ee88d","nar_bytes":120,"deriver":"/nix/store/vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc-font.drv","signatures":["fonts-1:fE+yAPTQc+OHwUf866kprNhnGePWOpxgZ6RT1pZ7wWR4TtPsJ1rW6YnrTnwjh9+d4wsWWS8d4szXie3rpx0sBg=="]}', '', 0, NULL, NULL, '{"upstream":"http://127.0.0.1:38021","file":"nar/09xqpvvlvb2vzm76d5hk5lhriwnqynh34vd7giwfay6r73ll7b1q.nar.xz","compression":"xz"}', 0);
INSERT INTO public.paths VALUES ('fvr1abfwh8lxm2arkqv15n258vq95hpy', '{"path":"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page","nar_hash":"8c968bfdcdf76c26b105727c36b0b7dcc49253ef68472ba0c9b2a0ab225ee88d","nar_bytes":120,"deriver":"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv"}', '451666b311c3b220940ba2d35c15e90c1c09e45dcd45bcd651d1698a4cfe36ae', 89, NULL, '\x28b52ffd207885020042840e16904d63f0ad2c51e10a48daefeeaeb1cd7f0370f39f02ff3f5228a8d716dae66d3a6c625d0db49c3efcdf33edc1c7c09fa88b9061ba9484b911080053d8050c040602038181c1c0c008036803', NULL, 0);
INSERT INTO public.projects OVERRIDING SYSTEM VALUE VALUES (1, 'site');
INSERT INTO public.projects OVERRIDING SYSTEM VALUE VALUES (2, 'default');
INSERT INTO public.readers VALUES ('9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004', 'project 1', '');
INSERT INTO public.readers VALUES ('vyscgp9px0fp2xmv2jk5a5kxjlga0342', 'project 2', 'vyscgp9px0fp2xmv2jk5a5kxjlga0342');
INSERT INTO public.readers VALUES ('jyhlr1g9ryh3br80y4cq5amj90yqwr77', 'project 2', 'vyscgp9px0fp2xmv2jk5a5kxjlga0342');
INSERT INTO public.readers VALUES ('dpny69k6r69hyg02v9qy9nqp1v334il6', 'project 2', 'dpny69k6r69hyg02v9qy9nqp1v334il6');
INSERT INTO public.readers VALUES ('9i1x0p3jd45y6ciyj95yjy5g95aah92m', 'project 2', 'dpny69k6r69hyg02v9qy9nqp1v334il6');
INSERT INTO public.readers VALUES ('yncabnvb092mqyi3qaad9ailb3k3549a', 'everyone', '');
INSERT INTO public.readers VALUES ('hysh62idnj0hh9hc8srn0cc0cq3bjw37', 'project 1', 'hysh62idnj0hh9hc8srn0cc0cq3bjw37');
INSERT INTO public.readers VALUES ('fvr1abfwh8lxm2arkqv15n258vq95hpy', 'project 1', 'hysh62idnj0hh9hc8srn0cc0cq3bjw37');
INSERT INTO public.readers VALUES ('vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc', 'project 1', 'vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc');
INSERT INTO public.readers VALUES ('yncabnvb092mqyi3qaad9ailb3k3549a', 'project 1', 'vp4jgvlj4wkrin9gb3flmvjqwlf6r2sc');
INSERT INTO public.readers VALUES ('yncabnvb092mqyi3qaad9ailb3k3549a', 'project 1', 'yncabnvb092mqyi3qaad9ailb3k3549a');
INSERT INTO public.readers VALUES ('06svalb6kx3w24l6m37swan9n7b6inms', 'project 1', '');
INSERT INTO public.readers VALUES ('pjs80p4xc6nzzl2hwphl3q28dlbmavhj', 'project 1', '');
INSERT INTO public.reservations VALUES (1, 0, '{"id":1,"project":1,"project_name":"site","worker":null,"resource":["licence",1],"until":"2099-01-01T00:00:00.000000Z","ended":false}');
INSERT INTO public.rollups VALUES ('project', 60, 1798876080000000, 1, 0, '', 4, 0.11611700000000001, 0.107813, 1, 0.24423799999999998, 0.138510314, 7630882.97984, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 900, 1798875900000000, 1, 0, '', 4, 0.11611700000000001, 0.107813, 1, 0.24423799999999998, 0.138510314, 7630882.97984, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 7200, 1798869600000000, 1, 0, '', 4, 0.11611700000000001, 0.107813, 1, 0.24423799999999998, 0.138510314, 7630882.97984, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 86400, 1798848000000000, 1, 0, '', 4, 0.11611700000000001, 0.107813, 1, 0.24423799999999998, 0.138510314, 7630882.97984, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('worker', 86400, 1798848000000000, 1, 1, '', 0, 0, 0, 1, 0.24423799999999998, 0.138510314, 7630882.97984, 3, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('task', 86400, 1798848000000000, 1, 0, 'nightly', 0, 0, 0, 1, 0.029852, 0.0019696369999999998, 257997.70111999998, 1, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 60, 1798876080000000, 2, 0, '', 3, 0.018562, 0.018562, 0, 0.044876, 0.013998157000000002, 215563.436032, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 900, 1798875900000000, 2, 0, '', 3, 0.018562, 0.018562, 0, 0.044876, 0.013998157000000002, 215563.436032, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 7200, 1798869600000000, 2, 0, '', 3, 0.018562, 0.018562, 0, 0.044876, 0.013998157000000002, 215563.436032, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 86400, 1798848000000000, 2, 0, '', 3, 0.018562, 0.018562, 0, 0.044876, 0.013998157000000002, 215563.436032, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('worker', 86400, 1798848000000000, 2, 1, '', 0, 0, 0, 0, 0.044876, 0.013998157000000002, 215563.436032, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('task', 86400, 1798848000000000, 1, 0, 'ci', 0, 0, 0, 0, 0.214386, 0.136540677, 7372885.27872, 2, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.runs VALUES (1, 1, 'nightly', 'admin', 1798876117623304, '{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}', 0, 0, 'failed', 0, 0, 0, '{"sponsor":{"token":1},"by_superuser":true}', 1798876117764564, '{"blocked":0,"queued":0,"running":0,"succeeded":1,"failed":1,"skipped":1,"cancelled":0}', '276c177df39f8854a40490189a5c57a3c298404021b7a50c457833472f02ef36', 'ea5c7ec3ae60eebab0bc1fed870d8cd05a47dbc2e94dff6d65908fc965e9b811');
INSERT INTO public.runs VALUES (2, 2, NULL, 'admin', 1798876117829316, '{"build_request":true,"attached":true,"fail_fast":true,"timeout":null,"max_silence":null}', 0, 0, 'succeeded', 0, 0, 0, '{"sponsor":{"token":1},"by_superuser":true}', 1798876117892754, '{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}', '79ca0d9b7c7be29c1672f336d73cf33ccd12287caa12989064064c06ce0fbbee', '0f032c1abdb7765bb483c1c07bc22bac21dbe88511a4ffd0f8eed7a9030fed7e');
INSERT INTO public.runs VALUES (4, 1, 'ci', 'admin', 1798876117997061, '{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}', 1, 0, 'succeeded', 0, 0, 0, '{"sponsor":{"token":1}}', 1798876118213636, '{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}', 'eeb9f3d86130dfcc893c0a44e957604d48c63a516b1b1d08ae2456a489330947', '1e304e690ff8daa8342202b14059b56c45943d0178aa6cc65013c6942ab7cb7f');
INSERT INTO public.runs VALUES (3, 2, NULL, 'admin', 1798876117979300, '{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}', 0, 0, 'running', 0, 0, 0, '{"sponsor":{"token":1},"by_superuser":true}', NULL, '{"blocked":1,"queued":1,"running":1,"succeeded":0,"failed":0,"skipped":0,"cancelled":0}', '84d9eaf97209345277fbe4e757d76851c312410328b13b5b48df81158ff5f276', 'e0dad5341b03706626b5b65f1e21cb242e5f1170e79c95d5125c1c2c778b15ba');
INSERT INTO public.settings VALUES ('effort.budget', '0.5');
INSERT INTO public.settings VALUES ('resources.licence', '2');
INSERT INTO public.targets OVERRIDING SYSTEM VALUE VALUES (1, 2, 'hello', '"/nix/store/vyscgp9px0fp2xmv2jk5a5kxjlga0342-hello.drv"', '{"out":"/nix/store/jyhlr1g9ryh3br80y4cq5amj90yqwr77-hello"}', 5, NULL);
INSERT INTO public.targets OVERRIDING SYSTEM VALUE VALUES (2, 4, 'checks.mac', 'null', '{}', NULL, 'it is for aarch64-darwin, and the task is for i686-linux, x86_64-linux, x86_64-v1-linux, x86_64-v2-linux, x86_64-v3-linux');
INSERT INTO public.targets OVERRIDING SYSTEM VALUE VALUES (3, 4, 'checks.page', '"/nix/store/hysh62idnj0hh9hc8srn0cc0cq3bjw37-page.drv"', '{"out":"/nix/store/fvr1abfwh8lxm2arkqv15n258vq95hpy-page"}', 10, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (1, '16dbfba56b732d38aa73611f637a88f77ed11dbe3ef6fed2cd44691ea25890e4', 'admin', 'superuser', '[]', 1, 1798876117599882, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (2, 'e7d9752c41fb51ac345a715d6a866e991b874dabccce2837846e9d867ceb2f49', 'worker', 'worker', '[]', 0, 1798876117601721, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (3, 'a120314b4c062469609b972f7892a834bc0465431a5189acfb375e6f499fbbe4', 'dashboard', 'viewer', '[]', 0, 1798876117963953, 4952476117963953);
INSERT INTO public.users OVERRIDING SYSTEM VALUE VALUES (1, 'ann', 'member', '["site"]', 1798876117958694, 1798876117958694, '$argon2id$v=19$m=19456,t=2,p=1$ybmgzXnX6aQ+MhaFv3/LDQ$DIFKkwX6qwnQz+ddkbkmA93BsG3FcLpajteC5Y8p6aU');
INSERT INTO public.workers VALUES (1, 'old', '{"name":"old","ledger":"1b84b1086d186f59be0c0d9abd96d367","version":"0.1.0","slots":2,"systems":["x86_64-linux","i686-linux","x86_64-v1-linux","x86_64-v2-linux","x86_64-v3-linux"],"features":["benchmark","big-parallel","kvm","nixos-test"],"mandatory_features":[],"runs_commands":true,"nix":"2.8.0","can_fetch":true,"cpu_score":797.0}', 8589934592, 1798876117731117, '{"admission":"active","note":null,"projects":{},"resources":{},"doubts":[],"last_grant":[1,1],"process":[1,2238744654]}');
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
ALTER TABLE ONLY public.cut_logs
    ADD CONSTRAINT cut_logs_pkey PRIMARY KEY (attempt);
ALTER TABLE ONLY public.decisions
    ADD CONSTRAINT decisions_pkey PRIMARY KEY (first_attempt);
ALTER TABLE ONLY public.holdings
    ADD CONSTRAINT holdings_pkey PRIMARY KEY (shelf, name);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.lost_paths
    ADD CONSTRAINT lost_paths_pkey PRIMARY KEY (hash);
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
ALTER TABLE ONLY public.readers
    ADD CONSTRAINT readers_pkey PRIMARY KEY (name, reader, given_by);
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
CREATE INDEX readers_by_giver ON public.readers USING btree (given_by) WHERE (given_by <> ''::text);
CREATE INDEX runs_by_request ON public.runs USING btree (request_key) WHERE (request_key IS NOT NULL);
CREATE INDEX runs_by_state ON public.runs USING btree (state, project, ((id + 0)));
CREATE INDEX runs_hidden ON public.runs USING btree (id) WHERE (hidden = 1);
CREATE INDEX runs_triggered ON public.runs USING btree (project, task, id) WHERE (triggered = 1);
CREATE INDEX shared_jobs_by_job ON public.shared_jobs USING btree (job);
CREATE INDEX shared_jobs_by_project ON public.shared_jobs USING btree (project, job);
CREATE INDEX targets_by_run ON public.targets USING btree (run, id);
