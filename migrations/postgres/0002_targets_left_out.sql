-- Why a target is only listed, and has no job.
ALTER TABLE targets ADD COLUMN left_out TEXT;
