// Package safejson decodes objects that someone untrusted wrote. One value that does not decode
// would fail a whole list, and some quantities, such as 1e-999999999, take hours to parse.
package safejson

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// QuantityPattern is what the CRDs take as a quantity: Kubernetes' own form, but with an exponent
// that is a whole number of one or two digits, and at most maxDigits digits in a row.
const QuantityPattern = `^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$`

const maxDigits = 30

var (
	quantity = regexp.MustCompile(QuantityPattern)
	// parsable covers all that ParseQuantity does not refuse at once, and leaves out UIDs and digests.
	parsable = regexp.MustCompile(`^[+-]?[0-9]*\.?[0-9]*[a-zA-Z]*[+-]?[0-9]*$`)
)

// Unmarshal decodes a JSON object into a struct, but for the fields that hold a bad value. It says
// what is wrong with the first of those, under the path given. An error means that data is no object.
func Unmarshal[T any](data []byte, into *T, path string) (problem string, _ error) {
	if !mayBeSlow(data) && kjson.Unmarshal(data, into) == nil {
		return "", nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return "", err
	}
	types := fieldsOf(reflect.TypeFor[T]())
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(fields))) {
		if found := firstProblem(fields[name], types[name], strings.TrimPrefix(path+"."+name, ".")); found != "" {
			problem = found
			delete(fields, name)
		}
	}
	data, err := json.Marshal(fields)
	if err != nil {
		return "", err
	}
	*into = *new(T)
	return problem, kjson.Unmarshal(data, into)
}

// mayBeSlow finds a word with a long number or exponent, and the form of a quantity. It may well be
// harmless text. A regular expression over all the data would cost several times the decoding.
func mayBeSlow(data []byte) bool {
	for word := range bytes.FieldsFuncSeq(data, func(r rune) bool {
		return (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z') && r != '.' && r != '+' && r != '-'
	}) {
		if hasLongNumber(word) && parsable.Match(word) {
			return true
		}
	}
	return false
}

func hasLongNumber(word []byte) bool {
	digits, limit := 0, maxDigits
	for _, b := range word {
		switch {
		case b >= '0' && b <= '9':
			if digits++; digits > limit {
				return true
			}
		case b == 'e' || b == 'E':
			digits, limit = 0, 2
		case (b == '+' || b == '-') && digits == 0:
		default:
			digits, limit = 0, maxDigits
		}
	}
	return false
}

// firstProblem takes a nil type for a field that is not known, and so is not decoded.
func firstProblem(data json.RawMessage, t reflect.Type, path string) string {
	if t == nil || string(data) == "null" {
		return ""
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	var err error
	switch custom := reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()); {
	case t == reflect.TypeFor[resource.Quantity]():
		if !quantity.MatchString(strings.TrimSpace(strings.Trim(string(data), `"`))) {
			return fmt.Sprintf("%s is %.40s, which is not a quantity such as 500m, 8 or 16Gi", path, data)
		}
	case !custom && (t.Kind() == reflect.Struct || t.Kind() == reflect.Map):
		return problemInObject(data, t, path)
	case !custom && t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		var items []json.RawMessage
		err = json.Unmarshal(data, &items)
		for i, item := range items {
			if problem := firstProblem(item, t.Elem(), fmt.Sprintf("%s[%d]", path, i)); problem != "" {
				return problem
			}
		}
	default:
		err = kjson.Unmarshal(data, reflect.New(t).Interface())
	}
	if err != nil {
		return fmt.Sprintf("%s is %.40s, which is out of range or of the wrong form", path, data)
	}
	return ""
}

// problemInObject reads token by token, since a map would hide all but the last of a repeated key.
func problemInObject(data json.RawMessage, t reflect.Type, path string) string {
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return fmt.Sprintf("%s is %.40s, which is not an object", path, data)
	}
	typeOf := func(string) reflect.Type { return t.Elem() }
	if t.Kind() == reflect.Struct {
		fields := fieldsOf(t)
		typeOf = func(name string) reflect.Type { return fields[name] }
	}
	for decoder.More() {
		// Unmarshal has found the whole to be valid JSON.
		key, _ := decoder.Token()
		var value json.RawMessage
		_ = decoder.Decode(&value)
		if problem := firstProblem(value, typeOf(key.(string)), fmt.Sprintf("%s.%.63s", path, key)); problem != "" {
			return problem
		}
	}
	return ""
}

var known sync.Map

// fieldsOf returns the types of a struct's fields, by their names in JSON.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	if fields, found := known.Load(t); found {
		return fields.(map[string]reflect.Type)
	}
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "" && field.Anonymous {
			maps.Copy(fields, fieldsOf(field.Type))
		} else if name != "-" {
			fields[cmp.Or(name, field.Name)] = field.Type
		}
	}
	known.Store(t, fields)
	return fields
}
