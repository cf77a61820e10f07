package pgaq.jms;

import jakarta.jms.JMSException;
import jakarta.jms.MessageEOFException;
import jakarta.jms.MessageFormatException;
import jakarta.jms.StreamMessage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

final class PgaqStreamMessage extends PgaqMessage implements StreamMessage {
    private static final int NOT_BEGUN = -1;

    private final List<Object> fields;
    private int next;
    /** How much of the next field {@link #readBytes} has given. */
    private int bytesRead = NOT_BEGUN;

    PgaqStreamMessage(List<Object> fields) {
        this.fields = new ArrayList<>(fields);
    }

    private interface Conversion<T> {
        T of(Object value) throws JMSException;
    }

    List<Object> fields() {
        return fields;
    }

    @Override
    Kind kind() {
        return Kind.STREAM;
    }

    @Override
    Object body() throws JMSException {
        throw new MessageFormatException("a stream is read field by field");
    }

    private Object peek() throws JMSException {
        requireReadable();
        if (next == fields.size()) {
            throw new MessageEOFException("the stream has no more fields");
        }
        return fields.get(next);
    }

    /** A field that cannot be converted stays the next one, so that it can be read as another type. */
    private <T> T read(Conversion<T> conversion) throws JMSException {
        if (bytesRead != NOT_BEGUN) {
            if (bytesRead < ((byte[]) peek()).length) {
                throw new MessageFormatException("readBytes() has not finished its field");
            }
            endField();
        }
        T value = conversion.of(peek());
        endField();
        return value;
    }

    private void endField() {
        next++;
        bytesRead = NOT_BEGUN;
    }

    @Override
    public int readBytes(byte[] buffer) throws JMSException {
        Object value = peek();
        byte[] field = value instanceof byte[] bytes ? bytes : Values.toBytes(value);
        if (field == null || bytesRead == field.length) {
            endField();
            return -1;
        }
        int from = Math.max(bytesRead, 0);
        int count = Math.min(buffer.length, field.length - from);
        System.arraycopy(field, from, buffer, 0, count);
        bytesRead = from + count;
        if (count < buffer.length) {
            endField();
        }
        return count;
    }

    @Override
    public void reset() {
        makeBodyReadOnly();
        next = 0;
        bytesRead = NOT_BEGUN;
    }

    @Override
    public void clearBody() {
        reset();
        super.clearBody();
        fields.clear();
    }

    @Override
    public Object readObject() throws JMSException {
        return read(Values::copy);
    }

    @Override
    public void writeObject(Object value) throws JMSException {
        requireWritable();
        fields.add(Values.forBody(value));
    }

    @Override
    public boolean readBoolean() throws JMSException {
        return read(Values::toBoolean);
    }

    @Override
    public void writeBoolean(boolean value) throws JMSException {
        writeObject(value);
    }

    @Override
    public byte readByte() throws JMSException {
        return read(Values::toByte);
    }

    @Override
    public void writeByte(byte value) throws JMSException {
        writeObject(value);
    }

    @Override
    public short readShort() throws JMSException {
        return read(Values::toShort);
    }

    @Override
    public void writeShort(short value) throws JMSException {
        writeObject(value);
    }

    @Override
    public int readInt() throws JMSException {
        return read(Values::toInt);
    }

    @Override
    public void writeInt(int value) throws JMSException {
        writeObject(value);
    }

    @Override
    public long readLong() throws JMSException {
        return read(Values::toLong);
    }

    @Override
    public void writeLong(long value) throws JMSException {
        writeObject(value);
    }

    @Override
    public float readFloat() throws JMSException {
        return read(Values::toFloat);
    }

    @Override
    public void writeFloat(float value) throws JMSException {
        writeObject(value);
    }

    @Override
    public double readDouble() throws JMSException {
        return read(Values::toDouble);
    }

    @Override
    public void writeDouble(double value) throws JMSException {
        writeObject(value);
    }

    @Override
    public char readChar() throws JMSException {
        return read(Values::toChar);
    }

    @Override
    public void writeChar(char value) throws JMSException {
        writeObject(value);
    }

    @Override
    public String readString() throws JMSException {
        return read(Values::toText);
    }

    @Override
    public void writeString(String value) throws JMSException {
        writeObject(value);
    }

    @Override
    public void writeBytes(byte[] value) throws JMSException {
        writeObject(value);
    }

    @Override
    public void writeBytes(byte[] value, int offset, int length) throws JMSException {
        Objects.checkFromIndexSize(offset, length, value.length);
        writeObject(Arrays.copyOfRange(value, offset, offset + length));
    }
}
