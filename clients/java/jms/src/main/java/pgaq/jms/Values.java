package pgaq.jms;

import jakarta.jms.MessageFormatException;
import java.util.Objects;

/** The conversions that JMS allows when a property, a map's entry or a stream's field is read. */
final class Values {
    private Values() {
    }

    static boolean isProperty(Object value) {
        return value == null || value instanceof Boolean || value instanceof String || isWhole(value)
                || value instanceof Float || value instanceof Double;
    }

    /** A value for the body of a map or a stream, which the caller can no longer change. */
    static Object forBody(Object value) throws MessageFormatException {
        if (isProperty(value) || value instanceof Character || value instanceof byte[]) {
            return copy(value);
        }
        throw new MessageFormatException("a message cannot hold a " + value.getClass().getName());
    }

    static Object copy(Object value) {
        return value instanceof byte[] bytes ? bytes.clone() : value;
    }

    static boolean toBoolean(Object value) throws MessageFormatException {
        return value instanceof Boolean flag ? flag : Boolean.parseBoolean(text(value, "boolean"));
    }

    static byte toByte(Object value) throws MessageFormatException {
        return value instanceof Byte number ? number : Byte.parseByte(text(value, "byte"));
    }

    static short toShort(Object value) throws MessageFormatException {
        return value instanceof Byte || value instanceof Short
                ? ((Number) value).shortValue() : Short.parseShort(text(value, "short"));
    }

    static int toInt(Object value) throws MessageFormatException {
        return isWhole(value) && !(value instanceof Long)
                ? ((Number) value).intValue() : Integer.parseInt(text(value, "int"));
    }

    static long toLong(Object value) throws MessageFormatException {
        return isWhole(value) ? ((Number) value).longValue() : Long.parseLong(text(value, "long"));
    }

    static float toFloat(Object value) throws MessageFormatException {
        return value instanceof Float number ? number : Float.parseFloat(text(value, "float"));
    }

    static double toDouble(Object value) throws MessageFormatException {
        return value instanceof Float || value instanceof Double
                ? ((Number) value).doubleValue() : Double.parseDouble(text(value, "double"));
    }

    static char toChar(Object value) throws MessageFormatException {
        if (Objects.requireNonNull(value, "null is no char") instanceof Character letter) {
            return letter;
        }
        throw mismatch(value, "char");
    }

    static String toText(Object value) throws MessageFormatException {
        if (value instanceof byte[]) {
            throw mismatch(value, "String");
        }
        return value == null ? null : value.toString();
    }

    static byte[] toBytes(Object value) throws MessageFormatException {
        if (value == null || value instanceof byte[]) {
            return (byte[]) copy(value);
        }
        throw mismatch(value, "byte[]");
    }

    private static boolean isWhole(Object value) {
        return value instanceof Byte || value instanceof Short || value instanceof Integer || value instanceof Long;
    }

    /** JMS wants a missing value to fail just as {@code valueOf(null)} does, so null is passed on. */
    private static String text(Object value, String wanted) throws MessageFormatException {
        if (value == null || value instanceof String) {
            return (String) value;
        }
        throw mismatch(value, wanted);
    }

    private static MessageFormatException mismatch(Object value, String wanted) {
        return new MessageFormatException("a " + value.getClass().getSimpleName() + " cannot be read as " + wanted);
    }
}
