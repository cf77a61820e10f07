-- How the files that a program hands to the installer are loaded.

-- Files are loaded stage by stage. Views call functions, and the Oracle layer uses both.
create function pgaq_private.installer_stage(path text) returns int
language sql as $$
  select case split_part(path, '/', 1)
    when 'install' then 0 when 'migrations' then 1 when 'views' then 3 when 'oracle' then 4 else 2
  end
$$;

-- The files of store/table become the default queue table's functions, from which every other
-- table's are copied; see store/entry_points.sql.
create function pgaq_private.installer_as_loaded(path text, sql text) returns text
language sql as $$
  select case when path like 'store/table/%'
    then regexp_replace(sql, 'pgaq_store[.](t1_)?', 'pgaq_store.t1_', 'g') else sql
  end
$$;
