-- A run is a superuser's if its submitter was one at the time, and is still its sponsor.
UPDATE runs SET terms = '{"by_superuser":true,' || substr(terms, 2)
WHERE triggered = 0 AND (
    EXISTS (
        SELECT 1 FROM tokens
        WHERE tokens.role = 'superuser' AND tokens.name = runs.submitter
            AND tokens.created_at <= runs.created_at
            AND runs.terms LIKE '%"sponsor":{"token":' || tokens.id || '}%'
    ) OR EXISTS (
        SELECT 1 FROM users
        WHERE users.role = 'superuser' AND users.name = runs.submitter
            AND users.changed_at <= runs.created_at
            AND runs.terms LIKE '%"sponsor":{"user":' || users.id || '}%'
    )
);
