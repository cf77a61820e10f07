-- search_path: inside pgaq's definer functions, it ends with the role that called them.
--
-- A role's rights count if it is the session's, or if it is the one that called pgaq. The two
-- differ when a user's SECURITY DEFINER function or trigger calls pgaq. But inside one of pgaq's
-- own definer functions current_user is pgaq's owner, and PostgreSQL does not tell who it was
-- before. So the installer splits each such function in two (install/steps/split_definers.sql):
--
--   pgaq.NAME(...)           has no rights of its own. It calls the other, and adds two arguments.
--   pgaq_definer.NAME(...)   has the body as it is written, after a call of pgaq_private.enter.
--
-- One of those arguments is current_user, as a pgaq_definer.caller, which cannot be forged.
--
-- The simple way to pass that role on to the checks is a setting such as pgaq.caller. But anyone
-- can write a setting, and it would outlast the call. The search path has neither fault, since
-- every definer function pins it: what the caller has put there is gone on the way in, and what is
-- put there inside is gone on the way out.

-- The pinned path, and then a schema that is named after the role. No schema whose name starts with
-- pg_ can be created, so that entry changes no lookup.
create or replace function pgaq_private.path_before_caller() returns text
language sql immutable as $$
  select 'pg_catalog, pg_temp, pg_called_by_'
$$;

-- The role that a search path names, if any.
create or replace function pgaq_private.caller_in(path text) returns oid
language sql immutable as $$
  select nullif(split_part(path, pgaq_private.path_before_caller(), 2), '')::oid
$$;

-- Notes the caller until this definer function ends. When one of pgaq's definer functions calls
-- another, the caller is pgaq's owner, and the role that the first one noted must stay. Only then
-- is `callers_path` believed: the owner has every right, so no role that it names can have more.
create or replace function pgaq_private.enter(caller name, callers_path text) returns text
language sql as $$
  select set_config('search_path', pgaq_private.path_before_caller() || coalesce(
    case when caller = current_user then pgaq_private.caller_in(callers_path) end,
    to_regrole(quote_ident(caller))::oid,
    0)::text, true)
$$;

-- The role that called pgaq, or null if that is not known.
create or replace function pgaq_private.calling_role() returns oid
language sql stable as $$
  select nullif(pgaq_private.caller_in(current_setting('search_path')), 0)
$$;

-- The role of SET ROLE, or else the login.
create or replace function pgaq_private.session_role() returns name
language sql stable as $$
  select coalesce(nullif(current_setting('role'), 'none')::name, session_user)
$$;

-- The role to name in an error.
create or replace function pgaq_private.caller() returns name
language sql stable as $$
  select coalesce(pg_get_userbyid(pgaq_private.calling_role()), pgaq_private.session_role())
$$;

-- Whether this is one of the two roles whose rights count.
create or replace function pgaq_private.is_caller(role name) returns boolean
language sql stable as $$
  select role in (pgaq_private.session_role(), pgaq_private.caller())
$$;
