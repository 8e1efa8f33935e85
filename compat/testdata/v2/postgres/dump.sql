CREATE TABLE levee_audit (
    id bigint NOT NULL,
    at bigint NOT NULL,
    principal text NOT NULL,
    action text NOT NULL,
    kind text NOT NULL,
    object text NOT NULL,
    object_id text NOT NULL,
    allowed integer NOT NULL,
    detail text NOT NULL,
    error text NOT NULL,
    via text NOT NULL
);
ALTER TABLE levee_audit ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME levee_audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE levee_grants (
    object_id text NOT NULL,
    principal_id text NOT NULL,
    privilege text NOT NULL,
    grantor text NOT NULL
);
CREATE TABLE levee_lineage_links (
    id bigint NOT NULL,
    source text NOT NULL,
    target text NOT NULL,
    pairs text NOT NULL
);
ALTER TABLE levee_lineage_links ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME levee_lineage_links_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE levee_lineage_nodes (
    id text NOT NULL,
    object_id text,
    path text NOT NULL,
    detail text NOT NULL
);
CREATE TABLE levee_lineage_runs (
    link_id bigint NOT NULL,
    principal_id text NOT NULL,
    signature text NOT NULL,
    at bigint NOT NULL,
    id text NOT NULL,
    principal text NOT NULL,
    job text NOT NULL,
    pairs text NOT NULL,
    statement text NOT NULL
);
CREATE TABLE levee_loans (
    borrower_id text NOT NULL,
    path text NOT NULL,
    lender_id text NOT NULL,
    files text NOT NULL
);
CREATE TABLE levee_members (
    member_id text NOT NULL,
    group_id text NOT NULL
);
CREATE TABLE levee_objects (
    id text NOT NULL,
    kind text NOT NULL,
    parent_id text NOT NULL,
    namespace text NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    owner_id text NOT NULL,
    state text NOT NULL,
    expires_at bigint NOT NULL,
    path text NOT NULL COLLATE pg_catalog."C",
    detail text NOT NULL
);
CREATE TABLE levee_principals (
    id text NOT NULL,
    name_key text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    kind text NOT NULL,
    created_at bigint NOT NULL
);
CREATE TABLE levee_state (
    version integer NOT NULL,
    generation bigint NOT NULL
);
CREATE TABLE levee_tokens (
    id text NOT NULL COLLATE pg_catalog."C",
    hash text NOT NULL,
    principal_id text NOT NULL,
    comment text NOT NULL,
    created_at bigint NOT NULL,
    created_by text NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE levee_view_names (
    view_id text NOT NULL,
    namespace text NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    object_id text NOT NULL,
    owner_id text NOT NULL
);
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (1, 1798948324048694, 'admin', 'SET RECOVERY PERIOD', 'METASTORE', '', 'f32aeba6-6fec-4e72-8143-79ae0f76fa99', 1, '876000h0m0s', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (2, 1798948324050120, 'admin', 'CREATE USER', 'METASTORE', '', '', 1, 'analyst', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (3, 1798948324050672, 'admin', 'DESCRIBE PRINCIPAL', 'METASTORE', '', '', 1, 'analyst', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (4, 1798948324051909, 'admin', 'CREATE GROUP', 'METASTORE', '', '', 1, 'analysts', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (5, 1798948324052539, 'admin', 'ADD MEMBER', 'METASTORE', '', '', 1, '"analyst" in "analysts"', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (6, 1798948324052974, 'admin', 'DESCRIBE PRINCIPAL', 'METASTORE', '', '', 1, 'analysts', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (7, 1798948324053180, 'admin', 'CREATE GROUP', 'METASTORE', '', '', 1, 'staff', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (8, 1798948324053554, 'admin', 'ADD MEMBER', 'METASTORE', '', '', 1, '"analysts" in "staff"', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (9, 1798948324054066, 'admin', 'CREATE', 'STORAGE CREDENTIAL', 'lake', '0793d01d-c1ad-48cb-9b2e-08a0aea6e1fd', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (10, 1798948324054513, 'admin', 'CREATE', 'EXTERNAL LOCATION', 'landing', '6750b9d9-dd9c-46ca-8c14-b1e594f766ee', 1, 's3://landing/orders', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (11, 1798948324056324, 'admin', 'CREATE', 'CATALOG', 'shop', '9964e5db-cd9e-492c-8208-0fa0111d05e8', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (12, 1798948324056699, 'admin', 'CREATE', 'SCHEMA', 'shop.sales', '5d3d502f-f821-4f67-92a6-e5087492173b', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (13, 1798948324057037, 'admin', 'DESCRIBE', 'SCHEMA', 'shop.sales', '5d3d502f-f821-4f67-92a6-e5087492173b', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (14, 1798948324058419, 'admin', 'STAGE', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (15, 1798948324058952, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (16, 1798948324059529, 'admin', 'CREATE', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (17, 1798948324059739, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (18, 1798948324059832, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (19, 1798948324060024, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (20, 1798948324060160, 'admin', 'CREATE', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (21, 1798948324066676, 'admin', 'RESOLVE', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 'read', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (22, 1798948324067010, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (23, 1798948324067208, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (24, 1798948324067370, 'admin', 'RESOLVE', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 'write', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (25, 1798948324067443, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (26, 1798948324067677, 'admin', 'APPEND', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (27, 1798948324075317, 'admin', 'APPEND', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (28, 1798948324082803, 'admin', 'RESOLVE', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 'write', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (29, 1798948324084633, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (30, 1798948324085023, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (31, 1798948324099074, 'admin', 'CREATE', 'FUNCTION', 'shop.sales.hide', 'a2c74e00-ce5d-4c50-9790-d512cc2035ac', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (32, 1798948324104017, 'admin', 'CREATE', 'FUNCTION', 'shop.sales.local', '41a63526-8633-4790-9523-65806c60acc2', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (33, 1798948324115107, 'admin', 'LIST GROUPS', 'METASTORE', '', '', 1, 'admin', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (34, 1798948324118010, 'admin', 'RESOLVE', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 'read', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (35, 1798948324118446, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (36, 1798948324118825, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (37, 1798948324128037, 'admin', 'EXECUTE', 'FUNCTION', 'shop.sales.hide', 'a2c74e00-ce5d-4c50-9790-d512cc2035ac', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (38, 1798948324128602, 'admin', 'CREATE', 'VIEW', 'shop.sales.contacts', 'a7569bd8-bbc0-4deb-b34c-d539e155b181', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (39, 1798948324160452, 'admin', 'DESCRIBE', 'VIEW', 'shop.sales.contacts', 'a7569bd8-bbc0-4deb-b34c-d539e155b181', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (40, 1798948324163771, 'admin', 'LIST GROUPS', 'METASTORE', '', '', 1, 'admin', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (41, 1798948324170914, 'admin', 'RESOLVE', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 'read', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (42, 1798948324171570, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (43, 1798948324173386, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (44, 1798948324173984, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (45, 1798948324180372, 'admin', 'STAGE', 'TABLE', 'shop.sales.old', 'ddcdcc24-ae81-4752-b8dc-958f131c44e9', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (46, 1798948324181264, 'admin', 'CREATE', 'TABLE', 'shop.sales.old', 'ddcdcc24-ae81-4752-b8dc-958f131c44e9', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/ddcdcc24-ae81-4752-b8dc-958f131c44e9', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (47, 1798948324182594, 'admin', 'READ', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (48, 1798948324192416, 'admin', 'CREATE', 'TABLE', 'shop.sales.old', 'ddcdcc24-ae81-4752-b8dc-958f131c44e9', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/ddcdcc24-ae81-4752-b8dc-958f131c44e9', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (49, 1798948324195722, 'admin', 'READ', 'TABLE', 'shop.sales.old', 'ddcdcc24-ae81-4752-b8dc-958f131c44e9', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/ddcdcc24-ae81-4752-b8dc-958f131c44e9', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (50, 1798948324196203, 'admin', 'READ', 'TABLE', 'shop.sales.old', 'ddcdcc24-ae81-4752-b8dc-958f131c44e9', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/ddcdcc24-ae81-4752-b8dc-958f131c44e9', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (52, 1798948324197292, 'admin', 'RESOLVE', 'TABLE', 'shop.sales.old', 'ddcdcc24-ae81-4752-b8dc-958f131c44e9', 1, 'write', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (53, 1798948324197725, 'admin', 'READ', 'TABLE', 'shop.sales.old', 'ddcdcc24-ae81-4752-b8dc-958f131c44e9', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/ddcdcc24-ae81-4752-b8dc-958f131c44e9', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (54, 1798948324198105, 'admin', 'READ', 'TABLE', 'shop.sales.old', 'ddcdcc24-ae81-4752-b8dc-958f131c44e9', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/ddcdcc24-ae81-4752-b8dc-958f131c44e9', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (55, 1798948324214065, 'admin', 'DESCRIBE', 'TABLE', 'shop.sales.old', 'ddcdcc24-ae81-4752-b8dc-958f131c44e9', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (57, 1798948324215486, 'admin', 'DESCRIBE', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (58, 1798948324215837, 'admin', 'READ LOG', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (59, 1798948324216315, 'admin', 'READ LOG', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (60, 1798948324216451, 'admin', 'READ LOG', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (61, 1798948324216521, 'admin', 'READ LOG', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (63, 1798948324217824, 'admin', 'DESCRIBE', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (64, 1798948324219091, 'admin', 'READ LOG', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (65, 1798948324219974, 'admin', 'READ LOG', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 's3://lake/managed/f32aeba6-6fec-4e72-8143-79ae0f76fa99/tables/8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (51, 1798948324196468, 'admin', 'CREATE', 'TABLE', 'shop.sales.old', 'ddcdcc24-ae81-4752-b8dc-958f131c44e9', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (56, 1798948324214212, 'admin', 'DROP', 'TABLE', 'shop.sales.old', 'ddcdcc24-ae81-4752-b8dc-958f131c44e9', 1, '', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (62, 1798948324216624, 'admin', 'SET MASK', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 'email shop.sales.hide[]', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (66, 1798948324220598, 'admin', 'SET ROW FILTER', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, 'shop.sales.local["country"]', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (67, 1798948324227427, 'admin', 'GRANT', 'CATALOG', 'shop', '9964e5db-cd9e-492c-8208-0fa0111d05e8', 1, '"staff": ["USE CATALOG" "USE SCHEMA"]', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (68, 1798948324231353, 'admin', 'GRANT', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 1, '"staff": ["SELECT"]', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (69, 1798948324231779, 'admin', 'GRANT', 'VIEW', 'shop.sales.contacts', 'a7569bd8-bbc0-4deb-b34c-d539e155b181', 1, '"analysts": ["SELECT"]', '', '');
INSERT INTO levee_audit OVERRIDING SYSTEM VALUE VALUES (70, 1798948324232146, 'admin', 'CREATE TOKEN', 'METASTORE', '', '', 1, '01a2d9ad-0388-7514-82b7-4ff031766061 for "analyst" until 2126-12-10T03:52:04Z', '', '');
INSERT INTO levee_grants VALUES ('9964e5db-cd9e-492c-8208-0fa0111d05e8', '27686411-5ea0-46da-ad02-6b9ac482109d', 'USE CATALOG', 'admin');
INSERT INTO levee_grants VALUES ('9964e5db-cd9e-492c-8208-0fa0111d05e8', '27686411-5ea0-46da-ad02-6b9ac482109d', 'USE SCHEMA', 'admin');
INSERT INTO levee_grants VALUES ('8a6716a5-1627-41ae-abe2-5da7da9b09e3', '27686411-5ea0-46da-ad02-6b9ac482109d', 'SELECT', 'admin');
INSERT INTO levee_grants VALUES ('a7569bd8-bbc0-4deb-b34c-d539e155b181', 'b7db7c91-71d4-488c-8eca-9a8b92c3724b', 'SELECT', 'admin');
INSERT INTO levee_lineage_links OVERRIDING SYSTEM VALUE VALUES (1, '', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 'null');
INSERT INTO levee_lineage_links OVERRIDING SYSTEM VALUE VALUES (3, '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 'a7569bd8-bbc0-4deb-b34c-d539e155b181', '[[1,1],[2,2]]');
INSERT INTO levee_lineage_links OVERRIDING SYSTEM VALUE VALUES (4, '8a6716a5-1627-41ae-abe2-5da7da9b09e3', 'ddcdcc24-ae81-4752-b8dc-958f131c44e9', '[[1,1]]');
INSERT INTO levee_lineage_nodes VALUES ('', NULL, '', '{}');
INSERT INTO levee_lineage_nodes VALUES ('8a6716a5-1627-41ae-abe2-5da7da9b09e3', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', '', '{"columns":[{"id":1,"key":"id","name":"id"},{"id":2,"key":"email","name":"email"},{"id":3,"key":"country","name":"country"}],"lastId":3,"logId":"de3b08db-00d7-46e8-bcfb-529616a5b1b3","version":1}');
INSERT INTO levee_lineage_nodes VALUES ('a7569bd8-bbc0-4deb-b34c-d539e155b181', 'a7569bd8-bbc0-4deb-b34c-d539e155b181', '', '{"columns":[{"id":1,"key":"id","name":"id"},{"id":2,"key":"contact","name":"contact"}],"lastId":2,"definition":{"id":"06b51558-bdbb-4665-aa07-173f4972f158","principalId":"9e4df736-dbec-42e5-a658-091292f18e14","principal":"admin","at":1798948324161168,"job":"nightly","statement":"CREATE VIEW contacts AS SELECT id, hide(email) AS contact FROM orders"},"reads":{"shop.sales.orders":{"source":"8a6716a5-1627-41ae-abe2-5da7da9b09e3","columns":{"email":[2],"id":[1]}}}}');
INSERT INTO levee_lineage_nodes VALUES ('ddcdcc24-ae81-4752-b8dc-958f131c44e9', 'ddcdcc24-ae81-4752-b8dc-958f131c44e9', '', '{"columns":[{"id":1,"key":"last","name":"last"}],"lastId":1,"logId":"da38b9e8-1700-46fd-8f25-d6705877801a"}');
INSERT INTO levee_lineage_runs VALUES (1, '9e4df736-dbec-42e5-a658-091292f18e14', 'a12b1df20b197aafa4f9ab9b3e2e5d28', 1798948324085301, 'be289200-eb29-4dd4-af7b-570ad89764f7', 'admin', 'nightly', 'null', 'INSERT INTO orders VALUES (?, ?, ?), (?, ?, ?)');
INSERT INTO levee_lineage_runs VALUES (3, '9e4df736-dbec-42e5-a658-091292f18e14', 'e0c34f48f40b9304bc254b68a3d20ff9', 1798948324161168, '06b51558-bdbb-4665-aa07-173f4972f158', 'admin', 'nightly', '[[1,1],[2,2]]', 'CREATE VIEW contacts AS SELECT id, hide(email) AS contact FROM orders');
INSERT INTO levee_lineage_runs VALUES (4, '9e4df736-dbec-42e5-a658-091292f18e14', '81c111d8e371dd217f3ca3266e212500', 1798948324203527, '5bbae2d9-a7e5-46bb-8d78-e17ccd568a3b', 'admin', 'nightly', '[[1,1]]', 'CREATE TABLE old AS SELECT max(id) AS last FROM orders');
INSERT INTO levee_members VALUES ('9e4df736-dbec-42e5-a658-091292f18e14', '92c8fed4-c51e-40eb-9a49-083de1f49232');
INSERT INTO levee_members VALUES ('f39544a7-6ccf-45de-a74e-757d8d901716', 'b7db7c91-71d4-488c-8eca-9a8b92c3724b');
INSERT INTO levee_members VALUES ('b7db7c91-71d4-488c-8eca-9a8b92c3724b', '27686411-5ea0-46da-ad02-6b9ac482109d');
INSERT INTO levee_objects VALUES ('30a7116d-7d71-4b4a-b476-a558458ade6e', 'CATALOG', 'f32aeba6-6fec-4e72-8143-79ae0f76fa99', 'CATALOG', 'main', '92c8fed4-c51e-40eb-9a49-083de1f49232', 'live', 0, '', '{"createdAt":1798948324047,"createdBy":"admins","updatedAt":1798948324047,"updatedBy":"admins"}');
INSERT INTO levee_objects VALUES ('deb74566-1c16-40e4-8de2-8e1887dffb25', 'SCHEMA', '30a7116d-7d71-4b4a-b476-a558458ade6e', 'SCHEMA', 'default', '92c8fed4-c51e-40eb-9a49-083de1f49232', 'live', 0, '', '{"createdAt":1798948324047,"createdBy":"admins","updatedAt":1798948324047,"updatedBy":"admins"}');
INSERT INTO levee_objects VALUES ('f32aeba6-6fec-4e72-8143-79ae0f76fa99', 'METASTORE', '', 'METASTORE', '', '92c8fed4-c51e-40eb-9a49-083de1f49232', 'live', 0, '', '{"createdAt":1798948324047,"createdBy":"admins","updatedAt":1798948324049,"updatedBy":"admin","root":"s3://lake/managed","recoveryMillis":3153600000000,"home":"postgres 7726394668710946972 5 53104"}');
INSERT INTO levee_objects VALUES ('0793d01d-c1ad-48cb-9b2e-08a0aea6e1fd', 'STORAGE CREDENTIAL', 'f32aeba6-6fec-4e72-8143-79ae0f76fa99', 'STORAGE CREDENTIAL', 'lake', '9e4df736-dbec-42e5-a658-091292f18e14', 'live', 0, '', '{"createdAt":1798948324054,"createdBy":"admin","updatedAt":1798948324054,"updatedBy":"admin","credential":{"type":"AWS","options":{"role_arn":"arn:aws:iam::123456789012:role/lake"}}}');
INSERT INTO levee_objects VALUES ('6750b9d9-dd9c-46ca-8c14-b1e594f766ee', 'EXTERNAL LOCATION', 'f32aeba6-6fec-4e72-8143-79ae0f76fa99', 'EXTERNAL LOCATION', 'landing', '9e4df736-dbec-42e5-a658-091292f18e14', 'live', 0, 's3://landing/orders/', '{"createdAt":1798948324054,"createdBy":"admin","updatedAt":1798948324056,"updatedBy":"admin","credentialId":"0793d01d-c1ad-48cb-9b2e-08a0aea6e1fd"}');
INSERT INTO levee_objects VALUES ('9964e5db-cd9e-492c-8208-0fa0111d05e8', 'CATALOG', 'f32aeba6-6fec-4e72-8143-79ae0f76fa99', 'CATALOG', 'shop', '9e4df736-dbec-42e5-a658-091292f18e14', 'live', 0, '', '{"comment":"Orders","createdAt":1798948324056,"createdBy":"admin","updatedAt":1798948324056,"updatedBy":"admin"}');
INSERT INTO levee_objects VALUES ('5d3d502f-f821-4f67-92a6-e5087492173b', 'SCHEMA', '9964e5db-cd9e-492c-8208-0fa0111d05e8', 'SCHEMA', 'sales', '9e4df736-dbec-42e5-a658-091292f18e14', 'live', 0, '', '{"createdAt":1798948324056,"createdBy":"admin","updatedAt":1798948324056,"updatedBy":"admin"}');
INSERT INTO levee_objects VALUES ('a2c74e00-ce5d-4c50-9790-d512cc2035ac', 'FUNCTION', '5d3d502f-f821-4f67-92a6-e5087492173b', 'FUNCTION', 'hide', '9e4df736-dbec-42e5-a658-091292f18e14', 'live', 0, '', '{"createdAt":1798948324102,"createdBy":"admin","updatedAt":1798948324102,"updatedBy":"admin","function":{"parameters":[{"name":"email","type":"string"}],"returns":"string","body":"CASE WHEN is_member(''admins'') THEN email ELSE ''***'' END"},"names":{"madeAs":["shop","sales","hide"]}}');
INSERT INTO levee_objects VALUES ('41a63526-8633-4790-9523-65806c60acc2', 'FUNCTION', '5d3d502f-f821-4f67-92a6-e5087492173b', 'FUNCTION', 'local', '9e4df736-dbec-42e5-a658-091292f18e14', 'live', 0, '', '{"createdAt":1798948324105,"createdBy":"admin","updatedAt":1798948324105,"updatedBy":"admin","function":{"parameters":[{"name":"country","type":"string"}],"returns":"boolean","body":"is_member(''admins'') OR country = ''NL''"},"names":{"madeAs":["shop","sales","local"]}}');
INSERT INTO levee_objects VALUES ('a7569bd8-bbc0-4deb-b34c-d539e155b181', 'VIEW', '5d3d502f-f821-4f67-92a6-e5087492173b', 'TABLE', 'contacts', '9e4df736-dbec-42e5-a658-091292f18e14', 'live', 0, '', '{"createdAt":1798948324134,"createdBy":"admin","updatedAt":1798948324135,"updatedBy":"admin","view":{"sql":"SELECT id, hide(email) AS contact FROM orders","columns":[{"name":"id","type":"bigint"},{"name":"contact","type":"string"}],"catalog":"shop","schema":"sales","reads":["shop.sales.orders"],"calls":["shop.sales.hide"],"seen":{"shop.sales.orders":[{"name":"id","type":"bigint"},{"name":"email","type":"string"},{"name":"country","type":"string"}]}}}');
INSERT INTO levee_objects VALUES ('ddcdcc24-ae81-4752-b8dc-958f131c44e9', 'TABLE', '5d3d502f-f821-4f67-92a6-e5087492173b', 'TABLE', 'old', '9e4df736-dbec-42e5-a658-091292f18e14', 'dropped', 4952548324214, '', '{"createdAt":1798948324180,"createdBy":"admin","updatedAt":1798948324214,"updatedBy":"admin","table":{"managed":true,"format":"delta","droppedAs":"shop.sales.old","droppedAt":1798948324214}}');
INSERT INTO levee_objects VALUES ('8a6716a5-1627-41ae-abe2-5da7da9b09e3', 'TABLE', '5d3d502f-f821-4f67-92a6-e5087492173b', 'TABLE', 'orders', '9e4df736-dbec-42e5-a658-091292f18e14', 'live', 0, '', '{"createdAt":1798948324058,"createdBy":"admin","updatedAt":1798948324227,"updatedBy":"admin","table":{"managed":true,"format":"delta","rowFilter":{"functionId":"41a63526-8633-4790-9523-65806c60acc2","columns":["country"]},"masks":{"email":{"functionId":"a2c74e00-ce5d-4c50-9790-d512cc2035ac"}},"bound":{"logId":"de3b08db-00d7-46e8-bcfb-529616a5b1b3","version":1,"columns":[{"name":"id","stored":"id"},{"name":"email","stored":"email"},{"name":"country","stored":"country"}],"types":{"country":"string","email":"string","id":"bigint"},"since":1},"revision":2}}');
INSERT INTO levee_principals VALUES ('9e4df736-dbec-42e5-a658-091292f18e14', 'admin', 'admin', 'USER', 1798948324046);
INSERT INTO levee_principals VALUES ('92c8fed4-c51e-40eb-9a49-083de1f49232', 'admins', 'admins', 'GROUP', 1798948324046);
INSERT INTO levee_principals VALUES ('f3059a03-83a6-4f21-824a-dbd095a02de2', 'account users', 'account users', 'GROUP', 1798948324046);
INSERT INTO levee_principals VALUES ('f39544a7-6ccf-45de-a74e-757d8d901716', 'analyst', 'analyst', 'USER', 1798948324050);
INSERT INTO levee_principals VALUES ('b7db7c91-71d4-488c-8eca-9a8b92c3724b', 'analysts', 'analysts', 'GROUP', 1798948324052);
INSERT INTO levee_principals VALUES ('27686411-5ea0-46da-ad02-6b9ac482109d', 'staff', 'staff', 'GROUP', 1798948324053);
INSERT INTO levee_state VALUES (2, 26);
INSERT INTO levee_tokens VALUES ('01a2d9ad-0388-7514-82b7-4ff031766061', '0dab5d8663566f1a3c45c5cd97329bb83df755296c8b35538941c62aaff1d3ec', 'f39544a7-6ccf-45de-a74e-757d8d901716', '', 1798948324232, 'admin', 4952548324232);
INSERT INTO levee_view_names VALUES ('a7569bd8-bbc0-4deb-b34c-d539e155b181', 'TABLE', 'shop.sales.orders', '8a6716a5-1627-41ae-abe2-5da7da9b09e3', '9e4df736-dbec-42e5-a658-091292f18e14');
INSERT INTO levee_view_names VALUES ('a7569bd8-bbc0-4deb-b34c-d539e155b181', 'FUNCTION', 'shop.sales.hide', 'a2c74e00-ce5d-4c50-9790-d512cc2035ac', '9e4df736-dbec-42e5-a658-091292f18e14');
SELECT pg_catalog.setval('levee_audit_id_seq', 70, true);
SELECT pg_catalog.setval('levee_lineage_links_id_seq', 4, true);
ALTER TABLE ONLY levee_audit
    ADD CONSTRAINT levee_audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY levee_grants
    ADD CONSTRAINT levee_grants_pkey PRIMARY KEY (object_id, principal_id, privilege);
ALTER TABLE ONLY levee_lineage_links
    ADD CONSTRAINT levee_lineage_links_pkey PRIMARY KEY (id);
ALTER TABLE ONLY levee_lineage_links
    ADD CONSTRAINT levee_lineage_links_target_source_key UNIQUE (target, source);
ALTER TABLE ONLY levee_lineage_nodes
    ADD CONSTRAINT levee_lineage_nodes_object_id_key UNIQUE (object_id);
ALTER TABLE ONLY levee_lineage_nodes
    ADD CONSTRAINT levee_lineage_nodes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY levee_lineage_runs
    ADD CONSTRAINT levee_lineage_runs_pkey PRIMARY KEY (link_id, principal_id, signature);
ALTER TABLE ONLY levee_loans
    ADD CONSTRAINT levee_loans_pkey PRIMARY KEY (borrower_id, path);
ALTER TABLE ONLY levee_members
    ADD CONSTRAINT levee_members_pkey PRIMARY KEY (member_id, group_id);
ALTER TABLE ONLY levee_objects
    ADD CONSTRAINT levee_objects_pkey PRIMARY KEY (id);
ALTER TABLE ONLY levee_principals
    ADD CONSTRAINT levee_principals_name_key_key UNIQUE (name_key);
ALTER TABLE ONLY levee_principals
    ADD CONSTRAINT levee_principals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY levee_tokens
    ADD CONSTRAINT levee_tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY levee_tokens
    ADD CONSTRAINT levee_tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY levee_view_names
    ADD CONSTRAINT levee_view_names_pkey PRIMARY KEY (view_id, namespace, name);
CREATE INDEX levee_grants_by_principal ON levee_grants USING btree (principal_id);
CREATE INDEX levee_lineage_links_by_source ON levee_lineage_links USING btree (source);
CREATE INDEX levee_loans_by_lender ON levee_loans USING btree (lender_id);
CREATE INDEX levee_members_by_group ON levee_members USING btree (group_id);
CREATE UNIQUE INDEX levee_objects_by_name ON levee_objects USING btree (parent_id, namespace, name) WHERE (state = 'live'::text);
CREATE INDEX levee_objects_by_owner ON levee_objects USING btree (owner_id);
CREATE INDEX levee_objects_by_path ON levee_objects USING btree (path);
CREATE INDEX levee_objects_not_live ON levee_objects USING btree (expires_at) WHERE (state <> 'live'::text);
CREATE INDEX levee_tokens_by_principal ON levee_tokens USING btree (principal_id, id);
CREATE INDEX levee_view_names_by_name ON levee_view_names USING btree (name);
ALTER TABLE ONLY levee_grants
    ADD CONSTRAINT levee_grants_object_id_fkey FOREIGN KEY (object_id) REFERENCES levee_objects(id) ON DELETE CASCADE;
ALTER TABLE ONLY levee_grants
    ADD CONSTRAINT levee_grants_principal_id_fkey FOREIGN KEY (principal_id) REFERENCES levee_principals(id) ON DELETE CASCADE;
ALTER TABLE ONLY levee_lineage_links
    ADD CONSTRAINT levee_lineage_links_source_fkey FOREIGN KEY (source) REFERENCES levee_lineage_nodes(id) ON DELETE CASCADE;
ALTER TABLE ONLY levee_lineage_links
    ADD CONSTRAINT levee_lineage_links_target_fkey FOREIGN KEY (target) REFERENCES levee_lineage_nodes(id) ON DELETE CASCADE;
ALTER TABLE ONLY levee_lineage_nodes
    ADD CONSTRAINT levee_lineage_nodes_object_id_fkey FOREIGN KEY (object_id) REFERENCES levee_objects(id) ON DELETE CASCADE;
ALTER TABLE ONLY levee_lineage_runs
    ADD CONSTRAINT levee_lineage_runs_link_id_fkey FOREIGN KEY (link_id) REFERENCES levee_lineage_links(id) ON DELETE CASCADE;
ALTER TABLE ONLY levee_loans
    ADD CONSTRAINT levee_loans_borrower_id_fkey FOREIGN KEY (borrower_id) REFERENCES levee_objects(id) ON DELETE CASCADE;
ALTER TABLE ONLY levee_members
    ADD CONSTRAINT levee_members_group_id_fkey FOREIGN KEY (group_id) REFERENCES levee_principals(id) ON DELETE CASCADE;
ALTER TABLE ONLY levee_members
    ADD CONSTRAINT levee_members_member_id_fkey FOREIGN KEY (member_id) REFERENCES levee_principals(id) ON DELETE CASCADE;
ALTER TABLE ONLY levee_objects
    ADD CONSTRAINT levee_objects_owner_id_fkey FOREIGN KEY (owner_id) REFERENCES levee_principals(id);
ALTER TABLE ONLY levee_tokens
    ADD CONSTRAINT levee_tokens_principal_id_fkey FOREIGN KEY (principal_id) REFERENCES levee_principals(id) ON DELETE CASCADE;
ALTER TABLE ONLY levee_view_names
    ADD CONSTRAINT levee_view_names_view_id_fkey FOREIGN KEY (view_id) REFERENCES levee_objects(id) ON DELETE CASCADE;
