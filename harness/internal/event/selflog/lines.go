package selflog

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// maxLine is more than any line of records. Of a longer line only the end is kept.
const maxLine = 64 << 10

// maxRecord bounds the numbers in unfinished records: a few texts of abi.MaxText.
const maxRecord = 16 << 20

var (
	errTorn  = errors.New("its records are torn")
	errLost  = errors.New("records before it are lost")
	errTwice = errors.New("its records come twice: the text holds two runs, or the title was started again")
)

// lines finds the records in a text, in order and once each.
type lines struct {
	// record is given the frame's stack pointer and the numbers.
	record func(sp uint32, numbers []uint64) error

	partial []byte
	number  int
	// torn is the fault of the last line, which is no error if the text ends there.
	torn error
	// The batch that comes next, how much of it has been read, and how many lines have come alone.
	batch, read, alone uint32
	unfinished         map[uint32][]uint64
	held               int
	numbers            []uint64
}

const batchMask = 1<<(32-LengthBits) - 1

// write passes whole lines to line.
func (l *lines) write(text []byte, line func([]byte) error) error {
	for len(text) > 0 {
		head, rest, whole := bytes.Cut(text, []byte{'\n'})
		text = rest
		if len(l.partial) > 0 || !whole {
			l.partial = append(l.partial, head...)
			head = l.partial
		}
		if !whole {
			if len(head) > 2*maxLine {
				l.partial = slices.Delete(head, 0, len(head)-maxLine)
			}
			break
		}
		l.number, l.partial = l.number+1, l.partial[:0]
		if err := line(head); err != nil {
			return err
		}
	}
	return nil
}

// line reads what follows a Marker.
func (l *lines) line(text []byte) error {
	if l.torn != nil {
		return l.torn
	}
	err := l.readLine(text)
	if err != nil {
		err = fmt.Errorf("line %d: %w", l.number, err)
	}
	if errors.Is(err, errTorn) {
		l.torn = err
		return nil
	}
	return err
}

func (l *lines) readLine(text []byte) error {
	const size = HeaderSize - len(Marker)
	header, _ := appendNumbers(l.numbers[:0], text[:min(size, len(text))])
	if len(header) != 2 || len(text) < size {
		return errTorn
	}
	kind, state, alone := header[0]%(1<<KindBits), uint32(header[0]>>KindBits), uint32(header[1])
	batch, length := state>>LengthBits, state%(1<<LengthBits)
	ahead := (batch - l.batch) & batchMask
	behind := ahead > batchMask/2
	text = text[size:]
	switch {
	case int32(alone-l.alone) > 0, ahead != 0 && !behind, kind == Alone && ahead == 0 && length > l.read:
		return errLost
	case kind == Alone:
		l.alone++
		end := bytes.IndexAny(text, string([]rune{ChunkEnds, ChunkGoesOn}))
		if end < 0 {
			return errTorn
		}
		return l.chunks(text[:end+1])
	case kind == Copy && behind: // the batch changed while it was copied
		return nil
	case behind:
		return errTwice
	}
	return l.readBatch(text, length, kind == Batch)
}

// readBatch reads what is new of the batch that comes next.
func (l *lines) readBatch(text []byte, length uint32, whole bool) error {
	if int(length) > len(text) {
		return errTorn
	}
	from := min(l.read, length)
	l.read = max(l.read, length)
	if whole {
		l.batch, l.read = (l.batch+1)&batchMask, 0
	}
	return l.chunks(text[from:length])
}

func (l *lines) chunks(text []byte) error {
	for len(text) > 0 {
		numbers, size := appendNumbers(l.numbers[:0], text)
		l.numbers = numbers
		if len(numbers) < 2 || size == len(text) || text[size] != ChunkEnds && text[size] != ChunkGoesOn || !checks(text[:size], numbers[len(numbers)-1]) {
			return errTorn
		}
		if err := l.chunk(numbers[0], numbers[1:len(numbers)-1], text[size] == ChunkEnds); err != nil {
			return err
		}
		text = text[size+1:]
	}
	return nil
}

func (l *lines) chunk(key uint64, numbers []uint64, ends bool) error {
	sp := uint32(key >> 1)
	sp = (sp<<StackRotation | sp>>(32-StackRotation)) ^ StackBias
	if start, ok := l.unfinished[sp]; ok {
		delete(l.unfinished, sp)
		l.held -= len(start)
		if key&1 != 0 {
			numbers = append(start, numbers...)
		}
	} else if key&1 != 0 {
		return errLost
	}
	if ends {
		return l.record(sp, numbers)
	}
	if key&1 == 0 {
		numbers = slices.Clone(numbers)
	}
	l.held += len(numbers)
	if l.held > maxRecord {
		return errors.New("its record never ends")
	}
	l.unfinished[sp] = numbers
	return nil
}

// appendNumbers reads whole numbers, and returns how many characters they take.
func appendNumbers(numbers []uint64, text []byte) (_ []uint64, size int) {
	var n uint64
	shift := 0
	for i, c := range text {
		switch {
		case c-Digit < 32:
			n |= uint64(c-Digit) << shift
			shift += 5
		case c-LastDigit < 32:
			numbers = append(numbers, n|uint64(c-LastDigit)<<shift)
			n, shift, size = 0, 0, i+1
		default:
			return numbers, size
		}
	}
	return numbers, size
}

// checks reports whether the last number of a chunk is the sum of the characters before it.
func checks(text []byte, check uint64) bool {
	size := 1
	if check >= 32 {
		size++
	}
	var sum uint64
	for _, c := range text[:len(text)-size] {
		sum += uint64(c)
	}
	return sum&CheckMask == check
}
