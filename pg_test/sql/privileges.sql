CREATE ROLE regress_grounded_user;
SET ROLE regress_grounded_user;

-- Anyone may check, and choose how.
SET grounded.detector = 'fast';
SELECT is_hallucinated('It is dry.', 'It is wet.');
SELECT name, installed, detector FROM grounded.models WHERE detector IS NOT NULL;
SELECT component, state FROM grounded.status() WHERE component IN ('engine', 'device', 'nli-small');

-- Only an administrator may make the server read a path, run a program or download.
SET grounded.model_dir = '/tmp';
SET grounded.engine_path = '/bin/true';
SET grounded.onnxruntime_path = '/tmp/library.so';
SET grounded.threads = 200;
SELECT grounded.pull_model('nli-small');
SELECT grounded.drop_model('nli-small');

RESET ROLE;
GRANT EXECUTE ON FUNCTION grounded.pull_model TO regress_grounded_user;
SET ROLE regress_grounded_user;
SELECT grounded.pull_model('nli-small');
SELECT grounded.pull_model('own', '/tmp');

RESET ROLE;
DROP OWNED BY regress_grounded_user;
DROP ROLE regress_grounded_user;
