-- The role whose rights count. Inside a definer function current_user is pgaq's owner.
create or replace function pgaq_private.caller() returns name
language sql stable as $$ select coalesce(nullif(current_setting('role'), 'none')::name, session_user) $$;
