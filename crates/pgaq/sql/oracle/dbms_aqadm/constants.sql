-- Oracle's constants, as functions; see those of dbms_aq.

-- Message grouping.
create or replace function dbms_aqadm.none() returns int immutable return 0;
create or replace function dbms_aqadm.transactional() returns int immutable return 1;

-- Queue types.
create or replace function dbms_aqadm.normal_queue() returns int immutable return 0;
create or replace function dbms_aqadm.exception_queue() returns int immutable return 1;
create or replace function dbms_aqadm.non_persistent_queue() returns int immutable return 2;

-- A retention time.
create or replace function dbms_aqadm.infinite() returns int immutable return -1;

-- Delivery modes.
create or replace function dbms_aqadm.persistent() returns int immutable return 1;
create or replace function dbms_aqadm.buffered() returns int immutable return 2;
create or replace function dbms_aqadm.persistent_or_buffered() returns int immutable return 3;

-- A payload type.
create or replace function dbms_aqadm.jms_type() returns text immutable return 'JMS';

-- The retention that stands for INFINITE: an interval cannot be infinite before PostgreSQL 17.
create or replace function pgaq_oracle.infinite_retention() returns interval
immutable return interval '1000 years';
