-- SPDX-License-Identifier: MIT
-- A dump of a database that release 1.0.0 wrote. Never change it.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE api_keys (
	id INTEGER NOT NULL,
	name TEXT NOT NULL,
	hash TEXT NOT NULL,
	role TEXT NOT NULL,
	created BIGINT NOT NULL,
	CONSTRAINT pk_api_keys PRIMARY KEY (id),
	CONSTRAINT uq_api_keys_hash UNIQUE (hash),
	CONSTRAINT uq_api_keys_name UNIQUE (name)
);
INSERT INTO "api_keys" VALUES(1,'ad91242b','2806c5f1e5f63ef8a28ea7cee4f8d68047b08889cf142913904c9c47f09cb973','admin',1798222519255);
CREATE TABLE boots (
	device_id BIGINT NOT NULL,
	boot TEXT NOT NULL,
	started BIGINT NOT NULL,
	approximate BOOLEAN NOT NULL,
	CONSTRAINT pk_boots PRIMARY KEY (device_id, boot),
	CONSTRAINT fk_boots_device_id FOREIGN KEY(device_id) REFERENCES devices (id) ON DELETE CASCADE
);
INSERT INTO "boots" VALUES(1,'first',1798222509297,0);
CREATE TABLE device_buckets (
	device_id BIGINT NOT NULL,
	step BIGINT NOT NULL,
	time BIGINT NOT NULL,
	violations BIGINT DEFAULT '0' NOT NULL,
	lost BIGINT DEFAULT '0' NOT NULL,
	hits BIGINT DEFAULT '0' NOT NULL,
	misses BIGINT DEFAULT '0' NOT NULL,
	evictions BIGINT DEFAULT '0' NOT NULL,
	cpu_busy BIGINT DEFAULT '0' NOT NULL,
	cpu_total BIGINT DEFAULT '0' NOT NULL,
	memory_used BIGINT DEFAULT '0' NOT NULL,
	memory_total BIGINT DEFAULT '0' NOT NULL,
	CONSTRAINT pk_device_buckets PRIMARY KEY (device_id, step, time),
	CONSTRAINT fk_device_buckets_device_id FOREIGN KEY(device_id) REFERENCES devices (id) ON DELETE CASCADE
);
INSERT INTO "device_buckets" VALUES(1,60000,1798222500000,3,0,0,0,0,25000,100000,262144,1048576);
INSERT INTO "device_buckets" VALUES(1,3600000,1798221600000,3,0,0,0,0,25000,100000,262144,1048576);
CREATE TABLE device_metrics (
	device_id BIGINT NOT NULL,
	time BIGINT NOT NULL,
	body BLOB NOT NULL,
	CONSTRAINT pk_device_metrics PRIMARY KEY (device_id),
	CONSTRAINT fk_device_metrics_device_id FOREIGN KEY(device_id) REFERENCES devices (id) ON DELETE CASCADE
);
INSERT INTO "device_metrics" VALUES(1,1798222519344,X'1F8B0800000000000403CBCB4F498DCFC94F4C315430E402003E747DD80D000000');
CREATE TABLE device_policies (
	device_id BIGINT NOT NULL,
	program TEXT NOT NULL,
	digest TEXT NOT NULL,
	mode TEXT NOT NULL,
	status TEXT NOT NULL,
	image TEXT NOT NULL,
	CONSTRAINT pk_device_policies PRIMARY KEY (device_id, program, digest),
	CONSTRAINT fk_device_policies_device_id FOREIGN KEY(device_id) REFERENCES devices (id) ON DELETE CASCADE
);
INSERT INTO "device_policies" VALUES(1,'/usr/sbin/httpd','3b1e5ab9df04d39b','enforce','running','1.0');
CREATE TABLE device_states (
	device_id BIGINT NOT NULL,
	time BIGINT NOT NULL,
	body BLOB NOT NULL,
	CONSTRAINT pk_device_states PRIMARY KEY (device_id),
	CONSTRAINT fk_device_states_device_id FOREIGN KEY(device_id) REFERENCES devices (id) ON DELETE CASCADE
);
INSERT INTO "device_states" VALUES(1,1798222519297,X'7801C554D16EDB300CFC9540CF6E62C789EBB9D8970C8321DB4C22441605494E1A04F9F79D1CA749D73D141BD0BD89A4489E8E479DC59E9C212D2A51CCB3E57C558A44B4AC35B5811DBCD93C85C70FD6B20BD4892AB88112211B25AA25AEDA415467640C26886A958866F0A7BAF708AED3344D44E020F5E8C860A7E925113DF5EC4E31ED1A6C4E819090A5CFF9F32A2B97A8220F5269D968AAA76099AEF3B4C88B12F9DE3203F059D0814C4026DA4CD762F9110B39F8CFC23A6EC9FBB13CB0281D4F3920486BA9BB15CFBE15455A26C291571D4ADEFC685700CC4E4D4D7A752D857E74506D506CAEDD7BEEA8F64715DA5D6C80F841B196F70B57A4B5660F9622C807603F005381D855063E8778CA81905E09EC2F06EF16BE5166B10BC176E36CFA1E819BF9D6073EAFB6466ADCB1AC550B82C5DBB90EF48ACE22029D7D9F91D9B06BE965B6A793876DC93DE1F83203533EBE6AF24D26CA686EF71D1F8DA836527B08E091E5FFC52B789C5A83C37882887E9F6DB15EE7C5C7D166CB658989EF9501DFD7DC4418D947D283F6918D489EE3C89A3B3EC100657B182DDB18EAB8970A7460546CE9C6CB25B901C12CDF8BEC2F81DC47F0093010EB1FC17C50FC578059BF07F3735CA4DAC9008ECDA0F5C312D510601D17671E7F8C9D937EA7CC76D2DA0599A3A255DCADB82D8EB74EC62DF8B81E717DA2ECFF55EFE4DCF8FD89D8BDE151061BE5B0BED8511B544FF73FED730FBBFC02F48DC2C3');
CREATE TABLE devices (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	uid TEXT NOT NULL,
	secret_hash TEXT NOT NULL,
	name TEXT NOT NULL,
	model TEXT NOT NULL,
	serial TEXT NOT NULL,
	enrolled BIGINT NOT NULL,
	revoked BIGINT,
	last_seen BIGINT,
	silent_after BIGINT NOT NULL,
	image TEXT DEFAULT '' NOT NULL,
	protection TEXT DEFAULT 'unknown' NOT NULL,
	policy_digest TEXT DEFAULT '' NOT NULL,
	cpu FLOAT,
	memory FLOAT,
	last_loss BIGINT,
	violations BIGINT DEFAULT '0' NOT NULL,
	lost BIGINT DEFAULT '0' NOT NULL,
	gaps BIGINT DEFAULT '0' NOT NULL,
	thrashing BIGINT DEFAULT '0' NOT NULL,
	drift BIGINT DEFAULT '0' NOT NULL,
	sites_day BIGINT DEFAULT '0' NOT NULL,
	sites_made BIGINT DEFAULT '0' NOT NULL,
	CONSTRAINT uq_devices_secret_hash UNIQUE (secret_hash),
	CONSTRAINT uq_devices_uid UNIQUE (uid)
);
INSERT INTO "devices" VALUES(1,'4b401328695a','ffe054fe7ae0cb6dc65c3af9b61d5209f439851db43d0ba5997337df154668eb','pump','','',1798222519270,NULL,1798222519297,1798222619297,'1.0','enforcing','3698de0a8ac7ee92',0.25,0.25,1798222519297,3,0,1,0,0,20812,1);
CREATE TABLE events (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	device_id BIGINT NOT NULL,
	time BIGINT NOT NULL,
	approximate BOOLEAN NOT NULL,
	kind TEXT NOT NULL,
	image TEXT NOT NULL,
	site_id BIGINT,
	count BIGINT,
	duration BIGINT,
	pid BIGINT,
	tid BIGINT,
	uid BIGINT,
	tile BIGINT,
	comm TEXT,
	cause TEXT,
	origin TEXT,
	action TEXT,
	policy TEXT,
	detail TEXT
);
INSERT INTO "events" VALUES(1,1,1798222519270,0,'enrolled','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "events" VALUES(2,1,1798222509297,0,'boot','1.0',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "events" VALUES(3,1,1798222519297,0,'violation','1.0',1,3,0,412,431,33,1,'worker','no-right','user','signal','8c1f0e5a77d2b934',NULL);
INSERT INTO "events" VALUES(4,1,1798222519297,0,'gap','1.0',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'power-cut',NULL,NULL,NULL,NULL);
CREATE TABLE fault_aliases (
	id BIGINT NOT NULL,
	fault_id BIGINT NOT NULL,
	CONSTRAINT pk_fault_aliases PRIMARY KEY (id),
	CONSTRAINT fk_fault_aliases_fault_id FOREIGN KEY(fault_id) REFERENCES faults (id) ON DELETE CASCADE
);
CREATE TABLE faults (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	fingerprint TEXT NOT NULL,
	exe TEXT NOT NULL,
	function TEXT NOT NULL,
	tile_name TEXT NOT NULL,
	access TEXT NOT NULL,
	via TEXT NOT NULL,
	source TEXT NOT NULL,
	named BOOLEAN NOT NULL,
	state TEXT DEFAULT 'open' NOT NULL,
	created BIGINT NOT NULL,
	raised BIGINT NOT NULL,
	resolved BIGINT,
	resolved_by TEXT,
	excused_images TEXT,
	first_seen BIGINT NOT NULL,
	last_seen BIGINT NOT NULL,
	first_image TEXT DEFAULT '' NOT NULL,
	action TEXT DEFAULT '' NOT NULL,
	count BIGINT DEFAULT '0' NOT NULL,
	devices BIGINT DEFAULT '0' NOT NULL,
	CONSTRAINT uq_faults_fingerprint UNIQUE (fingerprint)
);
INSERT INTO "faults" VALUES(1,'86c9a184983c2b8d0ced0eba438f6565','/usr/sbin/httpd','httpd+0x1000','tls-key','read','','',0,'resolved',1798222519318,1798222519318,1798222519350,'key ad91242b',NULL,1798222519297,1798222519297,'1.0','signal',3,1);
CREATE TABLE fleet_buckets (
	shard BIGINT NOT NULL,
	step BIGINT NOT NULL,
	time BIGINT NOT NULL,
	violations BIGINT DEFAULT '0' NOT NULL,
	lost BIGINT DEFAULT '0' NOT NULL,
	evictions BIGINT DEFAULT '0' NOT NULL,
	CONSTRAINT pk_fleet_buckets PRIMARY KEY (shard, step, time)
);
INSERT INTO "fleet_buckets" VALUES(1,60000,1798222500000,3,0,0);
INSERT INTO "fleet_buckets" VALUES(1,3600000,1798221600000,3,0,0);
CREATE TABLE login_attempts (
	id INTEGER NOT NULL,
	name TEXT NOT NULL,
	address TEXT NOT NULL,
	time BIGINT NOT NULL,
	CONSTRAINT pk_login_attempts PRIMARY KEY (id)
);
CREATE TABLE policy_texts (
	digest TEXT NOT NULL,
	text TEXT NOT NULL,
	created BIGINT NOT NULL,
	CONSTRAINT pk_policy_texts PRIMARY KEY (digest)
);
INSERT INTO "policy_texts" VALUES('3b1e5ab9df04d39b','mode = enforce; keys = per-key; sessions = per-session',1798222519297);
CREATE TABLE sessions (
	hash TEXT NOT NULL,
	user_id BIGINT NOT NULL,
	expires BIGINT NOT NULL,
	CONSTRAINT pk_sessions PRIMARY KEY (hash),
	CONSTRAINT fk_sessions_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
CREATE TABLE site_buckets (
	site_id BIGINT NOT NULL,
	step BIGINT NOT NULL,
	time BIGINT NOT NULL,
	violations BIGINT DEFAULT '0' NOT NULL,
	CONSTRAINT pk_site_buckets PRIMARY KEY (site_id, step, time),
	CONSTRAINT fk_site_buckets_site_id FOREIGN KEY(site_id) REFERENCES sites (id) ON DELETE CASCADE
);
INSERT INTO "site_buckets" VALUES(1,60000,1798222500000,3);
INSERT INTO "site_buckets" VALUES(1,3600000,1798221600000,3);
CREATE TABLE site_devices (
	site_id BIGINT NOT NULL,
	device_id BIGINT NOT NULL,
	fault_id BIGINT NOT NULL,
	CONSTRAINT pk_site_devices PRIMARY KEY (site_id, device_id),
	CONSTRAINT fk_site_devices_device_id FOREIGN KEY(device_id) REFERENCES devices (id) ON DELETE CASCADE,
	CONSTRAINT fk_site_devices_site_id FOREIGN KEY(site_id) REFERENCES sites (id) ON DELETE CASCADE
);
INSERT INTO "site_devices" VALUES(1,1,1);
CREATE TABLE site_images (
	site_id BIGINT NOT NULL,
	image TEXT NOT NULL,
	count BIGINT NOT NULL,
	first_seen BIGINT NOT NULL,
	last_seen BIGINT NOT NULL,
	CONSTRAINT pk_site_images PRIMARY KEY (site_id, image),
	CONSTRAINT fk_site_images_site_id FOREIGN KEY(site_id) REFERENCES sites (id) ON DELETE CASCADE
);
INSERT INTO "site_images" VALUES(1,'1.0',3,1798222519297,1798222519297);
CREATE TABLE sites (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	fingerprint TEXT NOT NULL,
	fault_id BIGINT NOT NULL,
	exe TEXT NOT NULL,
	tile_name TEXT NOT NULL,
	access TEXT NOT NULL,
	pc_file TEXT NOT NULL,
	pc_build_id TEXT NOT NULL,
	lr_file TEXT NOT NULL,
	lr_build_id TEXT NOT NULL,
	pc_offset BIGINT,
	lr_offset BIGINT,
	frames TEXT NOT NULL,
	looked_up BIGINT NOT NULL,
	CONSTRAINT fk_sites_fault_id FOREIGN KEY(fault_id) REFERENCES faults (id) ON DELETE CASCADE,
	CONSTRAINT uq_sites_fingerprint UNIQUE (fingerprint)
);
INSERT INTO "sites" VALUES(1,'9eadc86b27b4f1299b9265b431fc4878',1,'/usr/sbin/httpd','tls-key','read','/usr/sbin/httpd','abababababababababababababababababababab','','',4096,NULL,'[{"register": "pc", "file": "/usr/sbin/httpd", "build_id": "abababababababababababababababababababab", "offset": 4096, "function": "", "source": "", "line": 0, "blamed": true}]',0);
CREATE TABLE streams (
	device_id BIGINT NOT NULL,
	boot TEXT NOT NULL,
	stream TEXT NOT NULL,
	seq BIGINT NOT NULL,
	CONSTRAINT pk_streams PRIMARY KEY (device_id, boot, stream),
	CONSTRAINT fk_streams_device_id FOREIGN KEY(device_id) REFERENCES devices (id) ON DELETE CASCADE
);
INSERT INTO "streams" VALUES(1,'first','s',2);
CREATE TABLE symbols (
	build_id TEXT NOT NULL,
	name TEXT NOT NULL,
	level TEXT NOT NULL,
	size BIGINT NOT NULL,
	segments TEXT NOT NULL,
	has_code BOOLEAN NOT NULL,
	uploaded BIGINT NOT NULL,
	CONSTRAINT pk_symbols PRIMARY KEY (build_id)
);
CREATE TABLE tokens (
	id INTEGER NOT NULL,
	hash TEXT NOT NULL,
	note TEXT NOT NULL,
	created BIGINT NOT NULL,
	expires BIGINT NOT NULL,
	uses BIGINT,
	used BIGINT DEFAULT '0' NOT NULL,
	revoked BIGINT,
	CONSTRAINT pk_tokens PRIMARY KEY (id),
	CONSTRAINT uq_tokens_hash UNIQUE (hash)
);
INSERT INTO "tokens" VALUES(1,'2cd4740222d2f956876fdb45ab36a881535d0f6114b38017f4f66575053549ab','',1798222519260,1798226119260,1,1,NULL);
CREATE TABLE users (
	id INTEGER NOT NULL,
	name TEXT NOT NULL,
	password_hash TEXT NOT NULL,
	role TEXT NOT NULL,
	created BIGINT NOT NULL,
	CONSTRAINT pk_users PRIMARY KEY (id),
	CONSTRAINT uq_users_name UNIQUE (name)
);
INSERT INTO "users" VALUES(1,'ann','$argon2id$v=19$m=8,t=1,p=1$sFWgNdMLLg99vXMFkMLEAg$HpfNDaGtMGT+7UcHx8KnPcRVKfyQ07PKWqBFR9yv2rc','admin',1798222519259);
CREATE INDEX ix_devices_name ON devices (name);
CREATE INDEX ix_events_device_id_time_id ON events (device_id, time, id);
CREATE INDEX ix_events_site_id_time_id ON events (site_id, time, id);
CREATE INDEX ix_events_time_id ON events (time, id);
CREATE INDEX ix_faults_last_seen ON faults (last_seen);
CREATE INDEX ix_faults_raised ON faults (raised);
CREATE INDEX ix_fleet_buckets_step_time ON fleet_buckets (step, time);
CREATE INDEX ix_device_buckets_step_time ON device_buckets (step, time);
CREATE INDEX ix_device_policies_variant ON device_policies (program, digest, mode, status, image);
CREATE INDEX ix_fault_aliases_fault_id ON fault_aliases (fault_id);
CREATE INDEX ix_sites_fault_id ON sites (fault_id);
CREATE INDEX ix_site_buckets_step_time ON site_buckets (step, time);
CREATE INDEX ix_site_devices_device_id_fault_id ON site_devices (device_id, fault_id);
CREATE INDEX ix_site_devices_fault_id_device_id ON site_devices (fault_id, device_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('devices',1);
INSERT INTO "sqlite_sequence" VALUES('events',4);
INSERT INTO "sqlite_sequence" VALUES('faults',1);
INSERT INTO "sqlite_sequence" VALUES('sites',1);
COMMIT;
