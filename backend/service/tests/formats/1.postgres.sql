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
INSERT INTO public._sqlx_migrations VALUES (1, '0001_initial', '2026-12-26 09:54:41.920973+00', true, '\x5b6c220561c690ab51bf82a6b7fd9c2e3f53e917d8f01599d53175317d1e3d14c7f39dd24e76a4031a8add208df2926e', 307711770);
INSERT INTO public.attempts VALUES (1, 1, 1, 1, 1798278882814952, 0, 1798278882859573, 'succeeded', '{"project":1,"kind":"build","history":"1/make","cores":1,"predicted_bytes":0,"predicted_secs":0.0,"is_guess":true,"waited_secs":0.30233,"missing_bytes":0,"missing_paths":0,"cpu_score":1000.0}', '{"at":"2026-12-26T09:54:42.859573Z","outcome":"succeeded","exit_code":0,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000291066,"secs":0.002176841},"build_secs":0.006438022,"cpu_secs":0.001665456,"peak_bytes":12992512,"disk":{"bytes":5,"paths":1,"offset_secs":0.011232863,"secs":0.000921878},"upload":{"bytes":5,"paths":1,"offset_secs":0.012154912,"secs":0.011743971}},"output_bytes":5,"outputs":1,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (2, 2, 1, 1, 1798278882894999, 0, 1798278882935053, 'failed', '{"project":1,"kind":"build","history":"1/fail","cores":1,"predicted_bytes":12992512,"predicted_secs":0.006438022,"is_guess":true,"waited_secs":0.035426,"missing_bytes":0,"missing_paths":0,"cpu_score":1000.0}', '{"at":"2026-12-26T09:54:42.935053Z","outcome":"failed","message":"exited with status 2","exit_code":2,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000638788,"secs":0.003624757},"build_secs":0.006169199,"cpu_secs":0.001934095,"peak_bytes":12992512},"output_bytes":0,"outputs":0,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (3, 4, 1, 1, 1798278883367221, 0, 1798278883572317, 'succeeded', '{"project":2,"kind":"build","history":"nix/place\tx86_64-linux","cores":1,"predicted_bytes":12992512,"predicted_secs":0.006438022,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":1000.0}', '{"at":"2026-12-26T09:54:43.572317Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000696206,"secs":0.111006201},"build_secs":0.028621288,"cpu_secs":0.013769724999999997,"peak_bytes":4546560,"upload":{"bytes":128,"paths":1,"offset_secs":0.140782416,"secs":0.032515801}},"output_bytes":128,"outputs":1,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (4, 5, 1, 1, 1798278883669677, 0, 1798278883795360, 'succeeded', '{"project":2,"kind":"build","history":"nix/hello\tx86_64-linux","cores":1,"predicted_bytes":10177195,"predicted_secs":0.017529655,"is_guess":true,"waited_secs":0.09736,"missing_bytes":0,"missing_paths":0,"cpu_score":1000.0}', '{"at":"2026-12-26T09:54:43.795360Z","outcome":"succeeded","measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.000265258,"secs":0.009515653},"build_secs":0.063013909,"cpu_secs":0.011506990999999994,"peak_bytes":4820992,"upload":{"bytes":136,"paths":1,"offset_secs":0.073376962,"secs":0.017558164}},"output_bytes":136,"outputs":1,"neighbours":0.0}');
INSERT INTO public.attempts VALUES (6, 8, 1, 1, 1798278884221659, 0, 1798278884267898, 'succeeded', '{"project":2,"kind":"build","history":"2/queued","cores":1,"predicted_bytes":8838144,"predicted_secs":0.029766139520000002,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":1000.0}', '{"at":"2026-12-26T09:54:44.267898Z","outcome":"succeeded","exit_code":0,"measured":{"prefetch":{"bytes":0,"paths":0,"offset_secs":0.00086881,"secs":0.000413214},"build_secs":0.00958306,"cpu_secs":0.001446,"peak_bytes":12976128},"output_bytes":0,"outputs":0,"neighbours":1.0000000000000013}');
INSERT INTO public.attempts VALUES (5, 6, 1, 1, 1798278884221659, 786432, NULL, NULL, '{"project":2,"kind":"build","history":"2/running","cores":1,"predicted_bytes":8838144,"predicted_secs":0.028621288,"is_guess":true,"waited_secs":0.0,"missing_bytes":0,"missing_paths":0,"cpu_score":1000.0}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (1, 1798278882325808, 'tally', NULL, 'create_token', 'token 1', 'admin: superuser');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (2, 1798278882337106, 'tally', NULL, 'create_token', 'token 2', 'worker: worker');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (3, 1798278882512957, 'admin', '{"token":1}', 'submit', 'run 1', 'in site');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (4, 1798278882800317, 'worker', '{"token":2}', 'enrol_worker', 'worker old', 'ledger 5ed808030e0afe2f1add6ab2280ffcbd');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (5, 1798278883367585, 'admin', '{"token":1}', 'submit', 'run 2', 'in default');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (6, 1798278883989305, 'admin', '{"token":1}', 'create_user', 'user ann', 'member of site');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (7, 1798278884043824, 'admin', '{"token":1}', 'create_token', 'token 3', 'dashboard: viewer');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (8, 1798278884096565, 'admin', '{"token":1}', 'set_config', 'setting effort.budget', 'set, from 0.2 to 0.5');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (9, 1798278884134424, 'admin', '{"token":1}', 'set_resource', 'resource licence', 'set, from nothing to 2');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (10, 1798278884188353, 'admin', '{"token":1}', 'reserve', 'reservation 1', '1 of licence for site until 2099-01-01T00:00:00.000000Z');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (11, 1798278884221933, 'admin', '{"token":1}', 'submit', 'run 3', 'in default');
INSERT INTO public.credentials OVERRIDING SYSTEM VALUE VALUES (1, '3dd5668ea253d76819989605dba677c834e675494a733805a85e3c09a33c3953', 'old', '5ed808030e0afe2f1add6ab2280ffcbd', 0);
INSERT INTO public.decisions VALUES (1, 1, 1798278882814952, '\x28b52ffd602902fd0d00865d5624308b380745686d6277b9367476bc7493ada5492064541c68092afbbfe68452d010064b084c004b00490005a7d879a746fcb5244c40922418f6a71dfbeb3b35a2886d738abcf3ec0fcdbd28bffebc78f6b99019235f5f5804081a4511b034ac116004c922b1201605915892e5ecad5f0a7b4b69bbf5540f07a22bbf9ce7b9e9f1063b439a3ede53e8aba2d8b9a74a6ecba7d8f7ab82d1b5cea9554172077321863a178ca8f51aacc3dc76cad8191b6f02478476caf84af64d092bb9c5b3ad926b0e0ed476aa4a2872fa5a1876eef8d879343e18898fb3ef715f0a3b53ecdba0364347b1778c582ae4afc481fb3c2efa7234d8e5e4f05c08a7f9b5fc14626fb990af843df3ab729cb71f020055e5a81adae7c0692a14e8346a51ab4c18a06376d217c36c3b8d7c9dfd810ef2b8530d767ec486af6a77428a26c1289a8146599c8719a5951a6e9b2b9d49b62451d89d49b6af9d66b347ad170a2720208247c9f519f3570df3e73498caed4b01f11a8eb0b7cce59862d9a5c49e0c0b0e34010a5d3353fa90353d12d1ecdb8622d748ee65cbbcbe850a2a2ff62c884e90f566c239aeca195c98f30219c42f399c6e512add28423aa62783741b83ca8414');
INSERT INTO public.decisions VALUES (2, 2, 1798278882894999, '\x28b52ffd60d3022d100086616123306d9c0330007bb9d3cb3692f721ddc89448173b7ed68154cca39f52cbc72332824be1550059005400e7883a60e9253cdc2bbd9e037fb44f960bcd2b4b10b618a53dda8e7d3dcb756c003b928a93e5db239c17c5e9fa278a6f97dc90d171fd42d3344ba340d8d296446b5602c3025812c0b0c5dede7b65ed3d49dcbd7f0455c32777c4c23596a7ab63689f0d671751b48c6bf5448f5ab4dce9cad852280bb3a6c3f38f76be5630be5e49f52248af403263c295090a90d34cc01092fbad02cbe84c3eb82e64cd6870655882b07eab705d9a06699a84d202733e4951d85290d5faadc3c165e9ca241375654afbec184df76c8ca0233e8ea3e75d93f6f96867076e4ff81eed1da1392d9cd7e5203fcf83ae0d0ced13e5a664082979e5192da3bd276e5c5992604dc392f6c86b0055d5502d64b184c191839464097c0b39d72bc39684b21eeeb78eebdb1ff81acffb83a17d2ee2c3b562960cc5c2288a456049988b90516ac88ee4c95193b356d2eea8c9b93225bb1d729a190eaef347e5e0be07ea9d1ce00b31202082e748f2017690817d713fdb8609541b10097113cbf9ff29a47629014f86056323d0cbab319437c0e939d2fad3e0c5a0832803bc1968c1c14c339a8dd883632f1097182e73e587afe41a91fb6a320fb4505dc98b9985de99707c8582a102efad7e8a60e32d1d012bea68412ee2570ea85b24956b15a3ca6e4a0a');
INSERT INTO public.decisions VALUES (3, 3, 1798278883367221, '\x28b52ffd60d202151000f6df5d24206dac0330080619694b741cf32a440a5a34b9c68023448d18f5e04e40a8922040122002520055005100510172ef13bb125c6aaf4cb7a9570ac3281846406977b6675f9de93e36801f8d6665faf689179d095d1d3af3ed941d743eaece803036b0248a44698a406396c2c2021812b0b0c5dede7b95b437f470f75e0a93c32bf704c33996a12bd7d05e1d6f198eb38dab093a3162345de88ab1b5489465d5c7f5523b5f4d72c65e1af5263cd18072a3caa50a0bcd6b2e6009ca1d7781e97c9511d642ea3cb85a8ad5711792767622047e028b0551acd6711f4e2e3f570b0245572c69af3d9deae04e473e2674ecc07885b457a99d9fdcae324aed3d9b0aadac57cb49863036570e0ded50e42a6529237ac5d5d9467b43ecb86288006318863448af0200d3e430b1d560c7b125e336efaa2b47114c9d7a3b94d171a5b4c378a9a1bd3226c4d5c44c1bca922c940105616e82cea7253fca908ba0e722e85d7144bbbd79cd0d27f75d9a9cdc089b5ee841c65ae3b318580436202042021db93b745802a186bfa42d2302b50d4040805309df070e808621f41cb710adb8d80800e36a0c8a2fd1863ad45a94e0c9a0a34806b8196c99031a64341b710794be603c315d3eca0c5f816b14f7d7c93c51427595175b167a63c2912b14870abed7ea4f4169dcb52360459e5b90450fdfd04da0ba61fa008b9ed64612f36d93842a9e14');
INSERT INTO public.decisions VALUES (4, 4, 1798278883669677, '\x28b52ffd60f502ad1000d6e16224306d9c0330007bd9562fc3c17d0de94da644bad8f1b30ea4e2bf8baf417c2c2223b8140e58005b005600ec2c5106fc780810f73e5e4f8147d827cb8de67551160926691676693bf6f52c17b201ec241527cbb347b827c5e97a488a6797ec901172bd82e3344fd324140b5b18f624088d12a0ac80464994b3f75e17f69e1edcbd8f0415c3277704a33996a76b5b609f0eb70c49dac6b582a447315aee746598e65118674dc7f31176be5630be5e49f51e3c1e81e4c6842b111222d73cc01092fb6d02cbe8261b5c934492246bc682abb22c124cbf4db82a8b27f13c8c2273be87825930ca5a8984f55b4883cb8f6bb326eaaa28d86747693668a30421116a2c41efbad867849d1ddc9ef045d83b46735a38af49830c412fba322cb04f549b9221a4e495a7b40df69ed871659ee5382b590c92d70055c550ada4c1525bf06de4ae3d997a60d9b451384f0271bf855ccf0ec1e7b832ecd07b64817d32a2c3b562968dc5d228168bb32ca545c8f868c84ef2d4a8c9356a7257a664b347aeb9d1e0ba47aa06f74151efd4005f352020022260d0dc1d95588a91ed46427bc98312061b21209bf0f028322aa7051b86c8e761c1180834d3d59815b7c20d8bb0f52be0f558071406f819989d839f66341bf10e3eb9c01d31d433e01b293f7c35ae91dc672bf3481baa6bbc18b3d0bb098757280e157c2fb64e41691cb62360455f2dc8450fddd02660a161ea811c0e6ba35b762b52');
INSERT INTO public.decisions VALUES (5, 6, 1798278884221659, '\x28b52ffd603e085d140066636724306bac03c0880ac929d7a0e40f1524050e3abaeb996986d0aa8f88850aa11a4a0a8c30045c005c005b000b41200d3781a3c9802588f070af04bb0a9c72af4c17aa5f89a24134cd92708fb6657f9de93e36801f9d64657af787072339bffe44f2ee941d543ebeaed02c4cc21842519cb2b806416058004b021886b0bbf77e2dee3d25eede530195728c13fde21a6dc3bd273bbe14256989d6dc43bfaac52bf703c3712ccf2f67c1bd3ade32a2681b5fd513c189d174e7576b2c614c63f5713de5ce5f5594b0974ebd071224a0dca871294202f49a07d88172c34d602a5f65832a0b1eef8b27daeed06b6e3871dfa9ca890b1fa8773244582b941a85a2210902710df7e1c465e98b49e6f4c512eeb565549d6765141ff271387ae057e25e29777e71bb4648b9b784eadc58bf1027f2f340e86b513577866c38b5e03e27270055b5a8fa7183a4f3ab616d5121544ea6fde0c3742e8c21c21827ca10b634898461140d0350558b86b555291ad2e0c8690b12e142efebebee4f848e2fc6fd8195211bbe2a66da680a93688a424998f340a5d4911fe5e94cf32148e2ee4c3355a821a1318c09ca0c59d814144b6b300222508a14d9031288d328cab11c8a8c718231114d38f151cc046a1cfb0f3a45e4c14220b627cc70d10d4c5146e47660bc41cd8b980f7dae92fcb7d1154b602b81346a2eb421e8e9d6c3920e413bc92082fd319206afa7592200c44ee7761a4212ec0ead14c80410a36dfb1ae0988227fd1c005e5344614bcaa4acc927e2f2c32e4c3a44192f940b3c2448fbb413fb012030e69226b4fa7f6e00e078920ab93ead8b0f162cd58c688f4fc4a39af598252202d3a0b291ac47cdd1cb05920310a6111152b94a0380910b2ea3bfa89d624192823c12d8cbd60695c655');
INSERT INTO public.farm VALUES ('852b7c4c0748e77c', 0, 0, 0);
INSERT INTO public.holdings VALUES ('artifacts', '9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004', 5, 1798278883382009);
INSERT INTO public.holdings VALUES ('logs', '4', 58, 1798278884619143);
INSERT INTO public.holdings VALUES ('artifacts', 'dpny69k6r69hyg02v9qy9nqp1v334il6', 231, 1798278884619142);
INSERT INTO public.holdings VALUES ('artifacts', '26nkmsc1dfvsjsqnckyyby36287m97mq', 359, 1798278884619141);
INSERT INTO public.holdings VALUES ('artifacts', 'av121qp2vf75h3b7k8vmnlhfiip0pxi1', 103, 1798278884619140);
INSERT INTO public.holdings VALUES ('artifacts', '9i1x0p3jd45y6ciyj95yjy5g95aah92m', 86, 1798278884619139);
INSERT INTO public.jobs VALUES (1, 1, 1, 'make', 'build', NULL, NULL, 'succeeded', 0, 1798278882512622, 1798278882859573, 1, 1, NULL, '{"outputs":[{"path":"out","digest":"9ccbd3f1b19a1cdfd8d7c6ae48e9e822e2345f5be1a6187b19e41486c6941004","bytes":5}]}', '[]', '{"name":"make","package":"make","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","echo made > out"],"outputs":["out"]}}}');
INSERT INTO public.jobs VALUES (2, 1, 1, 'fail', 'build', NULL, NULL, 'failed', 0, 1798278882859573, 1798278882935053, 1, 1, 1, '{"failures":1,"failed_on":[1],"message":"exited with status 2","released_by":1}', '[1]', '{"name":"fail","package":"fail","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","exit 2"]}}}');
INSERT INTO public.jobs VALUES (3, 1, 1, 'skip', 'build', NULL, NULL, 'skipped', 0, NULL, 1798278882935053, 0, NULL, NULL, '{"message":"it depends on fail (job 2), which failed"}', '[2]', '{"name":"skip","package":"skip","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO public.jobs VALUES (4, 2, 2, 'place', 'build', 'dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv', 'x86_64-linux', 'succeeded', 0, 1798278883367221, 1798278883572317, 1, 1, NULL, '{"produced":{"outputs":{"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place":128}}}', '[]', '{"name":"place","package":"place","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","outputs":{"out":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"},"max_silence":7200.0}}}');
INSERT INTO public.jobs VALUES (5, 2, 2, 'hello', 'build', '26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv', 'x86_64-linux', 'succeeded', 0, 1798278883572317, 1798278883795360, 1, 1, 4, '{"produced":{"outputs":{"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello":136}},"released_by":4}', '[4]', '{"name":"hello","package":"hello","requirements":{"ability":"builds","system":"x86_64-linux","cores":1},"memory_bytes":0,"timeout":36000.0,"retries":0,"work":{"derivation":{"derivation":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv","outputs":{"out":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello"},"inputs":["/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"],"max_silence":7200.0}}}');
INSERT INTO public.jobs VALUES (7, 3, 2, 'blocked', 'build', NULL, NULL, 'blocked', 0, NULL, NULL, 0, NULL, NULL, '{}', '[6]', '{"name":"blocked","package":"blocked","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO public.jobs VALUES (6, 3, 2, 'running', 'build', NULL, NULL, 'running', 0, 1798278884221659, NULL, 1, 1, NULL, '{}', '[]', '{"name":"running","package":"running","requirements":{"ability":"commands","cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","sleep 100"]}}}');
INSERT INTO public.jobs VALUES (8, 3, 2, 'queued', 'build', NULL, NULL, 'succeeded', 0, 1798278884221659, 1798278884267898, 1, 1, NULL, '{}', '[]', '{"name":"queued","package":"queued","requirements":{"ability":"commands","features":["kvm"],"cores":1},"memory_bytes":0,"retries":0,"work":{"command":{"argv":["sh","-c","true"]}}}');
INSERT INTO public.leader VALUES (1, NULL);
INSERT INTO public.lessons VALUES ('\x28b52ffd600e3e0529005a41380b234067440f7853ab45500ffc0ecbc99088fd004eff1bab7e55554da64c13f49d5114e540ad00ae00a80090abb4098643d26915893492e107f2414a8591f1befebdf702724528f310659388926174ef92d81a25654423329904cbc8b85de86e872c9b05a987c3208cfedb25c5ba22b21e0b5d2a3f05e42a2993c49a4ccb4f8158266252e05c14a8bbbbbf805c13696b423d288d87b248444c209161a4bad0901b67311c20a6548e46328782b01c10165af981dc2c3626d356c9e85e0679f1035991ccc28841b64c22ad8d87ad91f203b93a86486942e527deed8e6ee25446ad4c032305d92ace82f00339a97eef5999401c033f073a1d033f9093261a3432d12c088c0c2351a365740d432acba12c8c0cc3306ebb77d6de3b6b9dfeb1d64e29ffd707e948a740c1b3f4eff5bbd72f7927b6502a0f0e38caa4048a1dcc1db003dc7bb3c5d452cebd3f738f44ca141c984a53ea2874468302e70219c6852c1500fca0bbacc3586761e48a64d4902ba533c1e8de5a2582389511a58e729075c64689f320134601edeea9f96b2c15525b4d3d4bae25b61ea366e4cab1e68f92fae5aef0ceb9f6ee35876ce37190c561abb49132bab75b59a675ecb4d5e054c6184b8dbd17ba805cad229325616434eac22a2027b141305a2c1be61065c3180e5be501621e584522b2e16736080736320865d63a935fa9dd5752cc57b7f6d2cf88c0e8d2684076fbb757fe8dbdf203c44a037e0aaa9bfbe4d44a44c928c8eb3df71e64db445b298d76b18cee35babd03f7de7b9363eb1ddd979e29e52e39f7d233d5dfeb2567acbd776c3d6fcd3b39b6ded762ef57f3a50a645cf67af5abf46a75a3bbd05af98186719f29d58596169907d9308685003fc88b02726d1644364702890d0b48ab577a85fff696b77bdf9e6a4cb97646060b70cf35f605a5a05af07500f604ef04ecfb19a5ee5f49f56b8979b7969e1fc81211ab5318ca3fb9ead67efd7f41a5c596afd7ad5ebdc798f7b30e80eea891a53186d0d08c88240549211d600209868a6a930e1240105194c7608a4118441041081162888008c64c28c108c9886d610ef82a328b6aa3c5417f67a567a069ace02e2df64eba53c36ee4feb8e780b22715fe78857a989ab0bb3dd8ff242e5dc72c0d350ca2ff8e1f7cd39ac4616827364d27fe7c681471cd44e5b7b378f0e1cfe471c23a07f0f0248f9d18fc68b408b3432e5760b48c947d3a208d1c255f0c3903786d1a69cc1e43677f95b7e87269d705750b3d22070e097dc3800e0e9a86427546f28bc0609259a3d1605caeac2b6f8bfb369841f9817c72eb1eb59d0b5c8b2805849c3099b59671f1953e29ff6a5fa1648eb4a49828f84692e60bbc3ca048f4777161d6ef8078ca6856e6bd58e0b0f937ee8f1e49f0696afd72ed0874f40ba23403bf4a76bfc1bbeb603bec5f1902c1f1c357b360ac59d37823cbf9be300d52de776f53076c4d37d9c42fd126cf5a4d666404de27206a96dac73241fcd89cb564787ecd1a17406e7c4e73535d625b87bdee20acca519e976180a067608bfa5c1cf86020046cbe7728f11545b28d36b398169acd90490c5495fa6608608ddd42b954a37ca7680faad80e86fe31c64489d0c2382bc3b011c9316550a85c9b2aa703e8179af2b7940041cae9d1d8efe486fff75c258c8a0696ec936de20956a531971e9f6179b74db9f01972ba353b083d1d45410e320e8b63647989aa3af625e063e0001356cded3af704b0656b1e184a84d1359693935fb5306009afdf380c55e6de0a2e56dcdd5a122028c19e52f78624a047a5b27b2bb4c4b9b070e7a3a56edd53a4f1871b535401');
INSERT INTO public.paths VALUES ('dpny69k6r69hyg02v9qy9nqp1v334il6', '{"path":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","nar_hash":"6305c317be5c666467147aa3e3692b6ed0e4230fa891b65af08c6457bb60fe98","nar_bytes":376,"ca":"text:sha256:1mwj68yfd3xmvjkyzi00yppn3l7alv71q8cjxagikg6sdwb2vxlg"}', '25c06dd1fcfd7c5f2a6b92914e731ca5a19b68f00dcf9186f7a11c8787a5ae04', 231, '{"path":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv","outputs":{"out":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place"},"system":"x86_64-linux","package":"place","allows_substitutes":true,"hash_modulo":"8ff62d166fdabc199fea92211ccea6ead061eff500c4efa7dcb58fe63c3292d7"}', '\x28b52ffd607800ed0600720e2e22306b9d0300839203fb267a74d1b55e57438119dc8e0d37edf805869830907a455353b66d9b9929d8a395d39cbe9429bb7ea306bf94c565408f5a7c39aab8a42402240189626340f69188f4b8bdde6d7247ff4c0a7c0be5fa8a820f4a12cc028350dd5105fbf5d7af6bd023890c9aa7b5a5692cd33197c6319f63e69260380e1e0515e235ca46494e4af5a072bda4a42f676dc38bab7098245c0925e7836383a8c6460bd8f63ea6748097016c23926d788f8b2da91ef4400d00129b8d9475fe2c3b180ed805acec30fa8d44c8070c040602038381811106d006');
INSERT INTO public.paths VALUES ('26nkmsc1dfvsjsqnckyyby36287m97mq', '{"path":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv","nar_hash":"cbdd9c09ac9b3983031b15b1824b55ab3050b238f4ed98ee9d4f57c71648bad7","nar_bytes":592,"references":["/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv"],"ca":"text:sha256:1cgqkw9ld3g1kjnb8dsqhfb7lspslqm7nqafl3c0xflh5jrkz3zb"}', '62098924f671f33a0343588c5b3d2b61d897704a96a4ee236fd79f7eca8df7a0', 359, '{"path":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv","outputs":{"out":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello"},"inputs":{"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv":["out"]},"system":"x86_64-linux","package":"hello","allows_substitutes":true,"hash_modulo":"2764b2a07d99cfc977d479b35f714c5f27cad4a0407dacf0d158935c490138e8"}', '\x28b52ffd605001ed0a007695482e70277103fcffffffffff3f7a52b2f2bb4b36bedcff43ec5270fe5886ea9504ac3d49df34291325faff40b2854e013b003d003c008b44493044fed68a422e4911775e59d50dc7782cef23584055f42b5aa31ed0174e2bf1b7057477bfcd550768a3017477723c9631baf0b8246d0201f84a053e82d31ecd948665c1895dd097170f2b85448eafb94dc26b32b592e138a8b93b77e775ce8f47222f5bb05222e2a413464838382c91394060c50610322fc16445669e22cba8c98c41522cb67025f2b1049512fceb0fab317a771efde18ef34821541e10777e5954cec3d02868102e7790e3a00639ce03dddddddd1ad47cfa8aca941baeb9e6ce7f82d40dd7ee4b535a07a74f6555037680f963c0a67a11accef909a801c6eec124f8973efe4cca8b0115002ba4183fdbf90feec1478bbdd3cc60eca5285a2accbd40e26084110930dedd61b000bb4a13048f44c8070c040602038381811106d006');
INSERT INTO public.paths VALUES ('9i1x0p3jd45y6ciyj95yjy5g95aah92m', '{"path":"/nix/store/9i1x0p3jd45y6ciyj95yjy5g95aah92m-place","nar_hash":"aa68c5d1cacffbfd27703c9b2dd87008393640946c7b31d0b706ad2a03e4ec3e","nar_bytes":128,"deriver":"/nix/store/dpny69k6r69hyg02v9qy9nqp1v334il6-place.drv"}', 'aee65b3ae4dc4645062fefec01f758ef03fc8cdbddc140cddb5283c9d394ee01', 86, NULL, '\x28b52ffd20806d0200a204101870653306225a166d06865f6cfeffffb52c5dbfd21f60760aff7fb2ba70149723db4e44fb72dfc31e566c242675e13fa1c01e8cac7e65e5e41a535c00f73602091400031821843016da');
INSERT INTO public.paths VALUES ('av121qp2vf75h3b7k8vmnlhfiip0pxi1', '{"path":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello","nar_hash":"ad9d48bc15c2f5a3aa03c32a8790d7afdf8386b775c2b5978cc22254b07d3795","nar_bytes":136,"deriver":"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv"}', '13edc6f8f0461ea10acb91ea09a78e232389d7d7aad5bf56ee01da52007a6154', 103, NULL, '\x28b52ffd2088f502003205121a70c71a03013a24912e13a8b170f4c7550507b1efb41d2e3fb329ff3f33f234ad936ccf8bba4e742e012b8385b930aa8f3539422075e33f0587bd7899f81b9485c694266468f0240800c7601818080c040602038381811106d006');
INSERT INTO public.projects OVERRIDING SYSTEM VALUE VALUES (1, 'site');
INSERT INTO public.projects OVERRIDING SYSTEM VALUE VALUES (2, 'default');
INSERT INTO public.reservations VALUES (1, 0, '{"id":1,"project":1,"project_name":"site","worker":null,"resource":["licence",1],"until":"2099-01-01T00:00:00.000000Z","ended":false}');
INSERT INTO public.rollups VALUES ('project', 60, 1798278840000000, 1, 0, '', 2, 0.337756, 0.30233, 1, 0.084675, 0.0035995510000000003, 1100140.9536000001, 1, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 900, 1798278300000000, 1, 0, '', 2, 0.337756, 0.30233, 1, 0.084675, 0.0035995510000000003, 1100140.9536000001, 1, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 7200, 1798272000000000, 1, 0, '', 2, 0.337756, 0.30233, 1, 0.084675, 0.0035995510000000003, 1100140.9536000001, 1, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 86400, 1798243200000000, 1, 0, '', 2, 0.337756, 0.30233, 1, 0.084675, 0.0035995510000000003, 1100140.9536000001, 1, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('worker', 86400, 1798243200000000, 1, 1, '', 0, 0, 0, 1, 0.084675, 0.0035995510000000003, 1100140.9536000001, 1, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('task', 86400, 1798243200000000, 1, 0, 'nightly', 0, 0, 0, 1, 0.084675, 0.0035995510000000003, 1100140.9536000001, 1, 1, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 60, 1798278840000000, 2, 0, '', 4, 0.09736, 0.09736, 0, 0.37701799999999996, 0.02672271599999999, 2138401.189888, 3, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 900, 1798278300000000, 2, 0, '', 4, 0.09736, 0.09736, 0, 0.37701799999999996, 0.02672271599999999, 2138401.189888, 3, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 7200, 1798272000000000, 2, 0, '', 4, 0.09736, 0.09736, 0, 0.37701799999999996, 0.02672271599999999, 2138401.189888, 3, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('project', 86400, 1798243200000000, 2, 0, '', 4, 0.09736, 0.09736, 0, 0.37701799999999996, 0.02672271599999999, 2138401.189888, 3, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.rollups VALUES ('worker', 86400, 1798243200000000, 2, 1, '', 0, 0, 0, 0, 0.37701799999999996, 0.02672271599999999, 2138401.189888, 3, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.runs VALUES (1, 1, 'nightly', 'admin', 1798278882512622, '{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}', 0, 0, 'failed', 0, 0, 0, '{"sponsor":{"token":1}}', 1798278882935053, '{"blocked":0,"queued":0,"running":0,"succeeded":1,"failed":1,"skipped":1,"cancelled":0}');
INSERT INTO public.runs VALUES (2, 2, NULL, 'admin', 1798278883367221, '{"build_request":true,"attached":true,"fail_fast":true,"timeout":null,"max_silence":null}', 0, 0, 'succeeded', 0, 0, 0, '{"sponsor":{"token":1}}', 1798278883795360, '{"blocked":0,"queued":0,"running":0,"succeeded":2,"failed":0,"skipped":0,"cancelled":0}');
INSERT INTO public.runs VALUES (3, 2, NULL, 'admin', 1798278884221659, '{"build_request":false,"attached":false,"fail_fast":false,"timeout":null,"max_silence":null}', 0, 0, 'running', 0, 0, 0, '{"sponsor":{"token":1}}', NULL, '{"blocked":1,"queued":0,"running":1,"succeeded":1,"failed":0,"skipped":0,"cancelled":0}');
INSERT INTO public.settings VALUES ('effort.budget', '0.5');
INSERT INTO public.settings VALUES ('resources.licence', '2');
INSERT INTO public.targets OVERRIDING SYSTEM VALUE VALUES (1, 2, 'hello', '"/nix/store/26nkmsc1dfvsjsqnckyyby36287m97mq-hello.drv"', '{"out":"/nix/store/av121qp2vf75h3b7k8vmnlhfiip0pxi1-hello"}', 5);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (1, 'b84169715518a30c141803720a486d0f24e92bf2cf4c99bc69af49f0986f4578', 'admin', 'superuser', '[]', 1, 1798278882323934, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (2, '0de2568c98b1f69133122165409c29af4ef410b35daaa14ddcd944c9b82e3010', 'worker', 'worker', '[]', 0, 1798278882336234, NULL);
INSERT INTO public.tokens OVERRIDING SYSTEM VALUE VALUES (3, 'bf6b94addfc45440b82ea8760511feae86a05c3872cca04a3f6517d444f1565a', 'dashboard', 'viewer', '[]', 0, 1798278884041838, 1800870884041838);
INSERT INTO public.users OVERRIDING SYSTEM VALUE VALUES (1, 'ann', 'member', '["site"]', 1798278883989305, 1798278883989305, '$argon2id$v=19$m=19456,t=2,p=1$4Uj0aF5FQGUaeTt3i9r65g$xht2T20EqcGDlvwH+BucGERHQGDU2l0k3tSltvfzHeE');
INSERT INTO public.workers VALUES (1, 'old', '{"name":"old","ledger":"5ed808030e0afe2f1add6ab2280ffcbd","version":"0.1.0","slots":2,"systems":["x86_64-linux","i686-linux","x86_64-v1-linux","x86_64-v2-linux","x86_64-v3-linux"],"features":["benchmark","big-parallel","kvm","nixos-test"],"mandatory_features":[],"runs_commands":true,"nix":"2.8.0","can_fetch":true,"cpu_score":1000.0}', 2147483648, 1798278882814952, '{"admission":"active","note":null,"projects":{},"resources":{},"doubts":[]}');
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
