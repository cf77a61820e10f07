package pgaq.jms;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Oracle's names for pgaq's queues and subscribers, as {@code docs/oracle.md} describes them. */
final class OracleNames {
    private static final String PART = "(?:\"([^\"]+)\"|([\\w$#]+))";
    private static final Pattern QUALIFIED = Pattern.compile("(?:" + PART + "\\.)?" + PART);
    private static final Pattern UPPER_CASE = Pattern.compile("[A-Z][A-Z0-9_$#]*");
    private static final Pattern LOWER_CASE = Pattern.compile("[a-z][a-z0-9_$#]*");
    private static final int QUOTED_NAME = 3;
    private static final int BARE_NAME = 4;

    private OracleNames() {
    }

    /** {@code SALES.ORDERS_Q} stands for {@code orders_q}. What is no Oracle name stands for itself. */
    static String toNative(String name) {
        Matcher parts = QUALIFIED.matcher(name);
        if (!parts.matches()) {
            return name;
        }
        String quoted = parts.group(QUOTED_NAME);
        if (quoted == null) {
            return parts.group(BARE_NAME).toLowerCase(Locale.ROOT);
        }
        return UPPER_CASE.matcher(quoted).matches() ? quoted.toLowerCase(Locale.ROOT) : quoted;
    }

    static String fromNative(String name) {
        return LOWER_CASE.matcher(name).matches() ? name.toUpperCase(Locale.ROOT) : '"' + name + '"';
    }

    /** The name to try if nothing has this one. {@code billing.orders} is not written as Oracle shows names. */
    static String alternativeTo(String name) {
        return name.contains("\"") || name.equals(name.toUpperCase(Locale.ROOT)) ? toNative(name) : name;
    }
}
