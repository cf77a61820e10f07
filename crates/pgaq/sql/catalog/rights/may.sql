-- The table privilege that stands for a right, or for any of several; see pgaq_private.queues.rights.
create or replace function pgaq_private.table_privilege_for(privilege text) returns text
language sql immutable as $$
  select case privilege
    when 'enqueue' then 'insert' when 'dequeue' then 'delete' when 'manage' then 'update'
    when 'dequeue or manage' then 'delete, update' when 'any' then 'insert, delete, update' end
$$;

create or replace function pgaq_private.may(rights regclass, privilege text) returns boolean
language sql stable as $$ select has_table_privilege(pgaq_private.caller(), rights, pgaq_private.table_privilege_for(privilege)) $$;
