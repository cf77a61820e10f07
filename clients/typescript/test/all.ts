// The suites share a process, so that pgaq is installed once. Each can also be run by itself.

import "./enqueue.js";
import "./transactional.js";
import "./serializable.js";
import "./batched.js";
import "./leased.js";
import "./connections.js";
import "./pooler.js";
import "./manage.js";
import "./orms.js";
import "./helpers.js";
import "./tracing.js";
import "./package.js";
