package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/treadle/treadle/cmd/treadle/internal/cmdline"
)

// refuseTypos makes every mistyped flag, help topic and shell an error that
// says where to look. Cobra answers the last two with help and success.
func refuseTypos(root *cobra.Command) {
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see \"%s --help\"", inPlainWords(err), cmd.CommandPath())
	})
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, topic []string) error {
				_, _, err := root.Find(topic)
				return err
			}
		case "completion":
			// Only a command that can run has its arguments checked.
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
			cmd.Args = func(_ *cobra.Command, args []string) error {
				if len(args) > 0 {
					return fmt.Errorf("unknown shell %q; want bash, zsh, fish or powershell", args[0])
				}
				return nil
			}
		}
	}
}

// wanted says what each type of flag takes.
var wanted = map[string]string{
	"bool": "true or false", "duration": "a time with its unit, such as 5s or 30ns",
	"int": "a whole number", "int32": "a whole number", "uint64": "a whole number of 0 or more",
	"intSlice": "whole numbers with commas between them, such as 2,16",
}

// inPlainWords replaces the complaint of one of Go's parsing functions.
func inPlainWords(err error) error {
	bad, ok := errors.AsType[*pflag.InvalidValueError](err)
	if !ok {
		return err
	}
	flag := bad.GetFlag()
	if errors.Is(err, strconv.ErrRange) {
		return fmt.Errorf("--%s %s is out of range", flag.Name, bad.GetValue())
	}
	if want, ok := wanted[flag.Value.Type()]; ok {
		return fmt.Errorf("--%s takes %s, not %q", flag.Name, want, bad.GetValue())
	}
	return err
}

// flagsComeFirst is the annotation of a command whose first argument ends its flags.
const flagsComeFirst = "flags come first"

// withTwoDashes returns args with a second dash on each long flag that has one,
// as the go command takes them. Values, and what belongs to the go command or to
// the user's program, stay as they are.
func withTwoDashes(cmd *cobra.Command, args []string) []string {
	args = slices.Clone(args)
	for rest := args; len(rest) > 0 && rest[0] != "--" && !cmd.DisableFlagParsing; {
		if cmdline.HasFlag(rest) {
			rest = addDash(cmd, rest)
			continue
		}
		if sub, _, _ := cmd.Find(rest[:1]); sub != cmd {
			cmd = sub
		} else if !cmd.HasParent() || cmd.Annotations[flagsComeFirst] != "" {
			break
		}
		rest = rest[1:]
	}
	return args
}

// addDash mends the flag with which args start, and returns what follows it and its value.
func addDash(cmd *cobra.Command, args []string) (rest []string) {
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	find := func(name string) *pflag.Flag {
		if len(name) == 1 {
			return cmd.Flags().ShorthandLookup(name)
		}
		return cmd.Flag(name)
	}
	// If the value is missing, cobra says so.
	f, rest, _ := cmdline.CutFlag(args, func(name string) bool { return find(name) != nil && find(name).NoOptDefVal == "" })
	if args[0][1] != '-' && len(f.Name) > 1 {
		if joined := f.Bare && find(f.Name) == nil && find(f.Name[:1]) != nil; !joined { // as in -oFILE
			args[0] = "-" + args[0]
		}
	}
	return rest
}
