
-- The generator

CREATE FUNCTION grounded.generate(prompt text, max_tokens integer DEFAULT 256)
RETURNS TABLE (reply text, is_complete boolean, prompt_tokens integer, reused_tokens integer, reply_tokens integer)
LANGUAGE c STABLE PARALLEL RESTRICTED COST 1000000 ROWS 1 AS 'MODULE_PATHNAME', 'generate_wrapper';
COMMENT ON FUNCTION grounded.generate IS 'the generator''s greedy reply to a prompt, unchecked';
