package pgaq.jms;

import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.MessageEOFException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.util.Objects;

final class PgaqBytesMessage extends PgaqMessage implements BytesMessage {
    private final ByteArrayOutputStream content = new ByteArrayOutputStream();
    private final DataOutputStream output = new DataOutputStream(content);
    /** Null until the first read. */
    private ByteArrayInputStream unread;

    PgaqBytesMessage(byte[] bytes) {
        content.writeBytes(bytes);
    }

    private interface Read<T> {
        T from(DataInputStream input) throws IOException;
    }

    private interface Write {
        void run() throws IOException;
    }

    byte[] bytes() {
        return content.toByteArray();
    }

    @Override
    Kind kind() {
        return Kind.BYTES;
    }

    @Override
    Object body() {
        reset();
        return content.size() == 0 ? null : bytes();
    }

    /** A read that fails consumes nothing. */
    private <T> T read(Read<T> read) throws JMSException {
        requireReadable();
        if (unread == null) {
            unread = new ByteArrayInputStream(bytes());
        }
        unread.mark(0);
        try {
            return read.from(new DataInputStream(unread));
        } catch (IOException e) {
            unread.reset();
            throw e instanceof EOFException
                    ? new MessageEOFException("the body has too few bytes left") : Errors.badFormat(e);
        }
    }

    private void write(Write write) throws JMSException {
        requireWritable();
        try {
            write.run();
        } catch (IOException e) {
            throw Errors.badFormat(e);
        }
    }

    @Override
    public void reset() {
        makeBodyReadOnly();
        unread = null;
    }

    @Override
    public void clearBody() {
        super.clearBody();
        content.reset();
        unread = null;
    }

    @Override
    public long getBodyLength() throws JMSException {
        requireReadable();
        return content.size();
    }

    @Override
    public int readBytes(byte[] buffer) throws JMSException {
        return readBytes(buffer, buffer.length);
    }

    @Override
    public int readBytes(byte[] buffer, int length) throws JMSException {
        return read(input -> input.read(buffer, 0, length));
    }

    @Override
    public int readUnsignedByte() throws JMSException {
        return read(DataInputStream::readUnsignedByte);
    }

    @Override
    public int readUnsignedShort() throws JMSException {
        return read(DataInputStream::readUnsignedShort);
    }

    @Override
    public boolean readBoolean() throws JMSException {
        return read(DataInputStream::readBoolean);
    }

    @Override
    public void writeBoolean(boolean value) throws JMSException {
        write(() -> output.writeBoolean(value));
    }

    @Override
    public byte readByte() throws JMSException {
        return read(DataInputStream::readByte);
    }

    @Override
    public void writeByte(byte value) throws JMSException {
        write(() -> output.writeByte(value));
    }

    @Override
    public short readShort() throws JMSException {
        return read(DataInputStream::readShort);
    }

    @Override
    public void writeShort(short value) throws JMSException {
        write(() -> output.writeShort(value));
    }

    @Override
    public int readInt() throws JMSException {
        return read(DataInputStream::readInt);
    }

    @Override
    public void writeInt(int value) throws JMSException {
        write(() -> output.writeInt(value));
    }

    @Override
    public long readLong() throws JMSException {
        return read(DataInputStream::readLong);
    }

    @Override
    public void writeLong(long value) throws JMSException {
        write(() -> output.writeLong(value));
    }

    @Override
    public float readFloat() throws JMSException {
        return read(DataInputStream::readFloat);
    }

    @Override
    public void writeFloat(float value) throws JMSException {
        write(() -> output.writeFloat(value));
    }

    @Override
    public double readDouble() throws JMSException {
        return read(DataInputStream::readDouble);
    }

    @Override
    public void writeDouble(double value) throws JMSException {
        write(() -> output.writeDouble(value));
    }

    @Override
    public char readChar() throws JMSException {
        return read(DataInputStream::readChar);
    }

    @Override
    public void writeChar(char value) throws JMSException {
        write(() -> output.writeChar(value));
    }

    @Override
    public String readUTF() throws JMSException {
        return read(input -> input.readUTF());
    }

    @Override
    public void writeUTF(String value) throws JMSException {
        write(() -> output.writeUTF(value));
    }

    @Override
    public void writeBytes(byte[] value) throws JMSException {
        write(() -> output.write(value));
    }

    @Override
    public void writeBytes(byte[] value, int offset, int length) throws JMSException {
        write(() -> output.write(value, offset, length));
    }

    @Override
    public void writeObject(Object value) throws JMSException {
        Object checked = Values.forBody(Objects.requireNonNull(value, "bytes cannot stand for null"));
        if (checked instanceof Boolean flag) {
            writeBoolean(flag);
        } else if (checked instanceof Byte number) {
            writeByte(number);
        } else if (checked instanceof Short number) {
            writeShort(number);
        } else if (checked instanceof Integer number) {
            writeInt(number);
        } else if (checked instanceof Long number) {
            writeLong(number);
        } else if (checked instanceof Float number) {
            writeFloat(number);
        } else if (checked instanceof Double number) {
            writeDouble(number);
        } else if (checked instanceof Character letter) {
            writeChar(letter);
        } else if (checked instanceof String text) {
            writeUTF(text);
        } else {
            writeBytes((byte[]) checked);
        }
    }
}
