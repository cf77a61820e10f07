-- Whether a message of this queue needs a place to run in.
create or replace function pgaq_private.limits_running(q pgaq_private.queues)
returns boolean language sql immutable as $$
  select coalesce(q.max_running, q.max_running_per_tenant) is not null
$$;

-- Messages without a tenant count as those of one tenant, whose name is empty.
create or replace function pgaq_private.tenant_name(tenant text)
returns text language sql immutable as $$
  select coalesce(tenant, '')
$$;

-- Whether a limit on running messages is all that keeps this queue off the fast path out.
create or replace function pgaq_private.has_only_places(q pgaq_private.queues)
returns boolean language sql immutable as $$
  select pgaq_private.limits_running(q) and pgaq_private.removes_plainly(q)
    and q.rate_limit is null and not q.has_been_paused
$$;
