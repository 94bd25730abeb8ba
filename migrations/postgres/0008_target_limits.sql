-- A build's limits follow from the runs that want it. Those that a job has count as its run's.
UPDATE jobs SET progress = '{"target_limits":[[' || run || ',{"timeout":'
    || COALESCE(CASE kind
        WHEN 'build' THEN (definition::json #> '{timeout}')::text
        ELSE (definition::json #> '{work,substitution,build_timeout}')::text END, 'null')
    || ',"max_silence":'
    || COALESCE(
        (definition::json #> '{work,derivation,max_silence}')::text,
        (definition::json #> '{work,substitution,build_max_silence}')::text, 'null')
    || '}]]' || CASE progress WHEN '{}' THEN '}' ELSE ',' || substr(progress, 2) END
WHERE derivation IS NOT NULL AND state <> 'succeeded';
