-- A transaction can fold a message's failures into a copy of its row, and later take that copy: one
-- that waits out a retry delay does. Its rollback brings back the original, so the attempt must be
-- staked for that too. This setting holds, by message id, the original's delivery and failures.
create or replace function pgaq_private.originals(lane int) returns jsonb
language sql stable as $$ select nullif(current_setting('pgaq.originals_' || lane::text, true), '')::jsonb $$;

-- Past some 400 there are no slots for them anyway. The window is closed because the short way out stakes nothing.
create or replace function pgaq_private.note_originals(lane int, originals jsonb) returns void
language plpgsql as $$
declare
  known constant jsonb := coalesce(pgaq_private.originals(lane), '{}');
begin
  perform set_config('pgaq.originals_' || lane, (originals || known)::text, true), set_config('pgaq.window_' || lane, '', true)
  where pg_column_size(known) < 20000;
end $$;
